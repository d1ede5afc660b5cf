// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/bundle.h"
#include "cli/io/inspect.h"
#include "cli/io/key.h"
#include "cli/io/report.h"
#include "cli/ssh/host_key.h"
#include "cli/ssh/public_file.h"
#include "files.h"
#include "format.h"
#include "in_place.h"
#include "lib/private/key_formats.h"

#include <regrsa_ec.h>

#include <string.h>
#include <sys/stat.h>

#define CANNOT_EXPORT "cannot export \"%s\""

static bool encrypts(const struct rr_call *call)
{
    return rr_option(call, "export-passphrase-file") != NULL;
}

static bool read_key(struct rr_bundle *bundle, regrsa_public_key **key, const char *path)
{
    *key = NULL;
    return rr_bundle_read_sealed(bundle, path) &&
           rr_check(regrsa_public_key_parse(key, bundle->old.data, bundle->old.size), CANNOT_EXPORT,
                    path);
}

static enum rr_plan plan(const struct rr_call *call, const char *path)
{
    struct rr_inspection found;
    struct rr_bundle bundle;
    regrsa_public_key *key;

    if (encrypts(call) && rr_may_be_host_key(path)) {
        rr_refuse("leave --export-passphrase-file out",
                  CANNOT_EXPORT ": sshd cannot use an encrypted host key", path);
        return RR_PLAN_REFUSE;
    }
    if (!rr_inspect_file(&found, path)) {
        rr_refuse_errno("cannot read \"%s\"", path);
        return RR_PLAN_REFUSE;
    }
    if (found.has_clear_key && !found.has_sealed_key) {
        rr_note("\"%s\" is not sealed", path);
        return RR_PLAN_LEAVE;
    }
    if (found.has_sealed_key && !found.is_key_file) {
        rr_refuse("put the key in a file of its own", CANNOT_EXPORT ": it is an archive", path);
        return RR_PLAN_REFUSE;
    }

    const bool is_usable = read_key(&bundle, &key, path);
    regrsa_public_key_free(key);
    rr_bundle_free(&bundle);
    return is_usable ? RR_PLAN_CHANGE : RR_PLAN_REFUSE;
}

/* The new file takes its mode from the old one, which was harmless to read. */
static bool close_to_others(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return rr_refuse_errno(CANNOT_EXPORT, path);
    if (!(file.st_mode & S_IRWXO))
        return true;
    if (chmod(path, file.st_mode & (S_IRWXU | S_IRWXG)) != 0)
        return rr_refuse_errno(CANNOT_EXPORT ": cannot close it to other users", path);
    rr_note("every user could read \"%s\"; now only its owner and its group can", path);
    rr_hint("if a program of another user reads it, give it that user's group with chgrp");
    return true;
}

/* Turns the exported PEM into the format that the file had, and returns that format's name. */
static const char *convert(uint8_t *key_text, size_t *size, struct rr_bundle *bundle,
                           const regrsa_public_key *key, enum rr_key_format format)
{
    struct rr_ssh_public_key beside;
    const bool has_public_file = rr_has_ssh_public_file(&beside, bundle->path, key);
    const char *comment = has_public_file ? beside.line + beside.comment_at : "";

    if (format == RR_FORMAT_DER) {
        bundle->is_key_alone = true;
        return rr_check(regrsa_convert_to_der(key_text, size), CANNOT_EXPORT, bundle->path)
                   ? "PKCS#8 DER"
                   : NULL;
    }
    /* OpenSSH reads the other types as PKCS#8 too. */
    if (format == RR_FORMAT_PEM &&
        !(regrsa_public_key_type(key) == REGRSA_KEY_ED25519 && rr_may_be_host_key(bundle->path)))
        return "PKCS#8";
    return rr_check(regrsa_convert_for_openssh(key_text, size, key, comment), CANNOT_EXPORT,
                    bundle->path)
               ? "an OpenSSH key"
               : NULL;
}

static bool unseal(const struct rr_call *call, struct rr_bundle *bundle,
                   const regrsa_public_key *key)
{
    const enum rr_key_format format = rr_take_format_line(bundle);
    const char *path = bundle->path, *format_name = NULL;
    uint8_t exported[REGRSA_MAX_ENCODED_SIZE];
    size_t size = 0;

    if (rr_check(regrsa_export(call->config, exported, sizeof exported, &size, bundle->old.data,
                               bundle->old.size, encrypts(call) ? 0 : REGRSA_EXPORT_UNENCRYPTED),
                 CANNOT_EXPORT, path))
        format_name =
            encrypts(call) ? "encrypted PKCS#8" : convert(exported, &size, bundle, key, format);

    const bool done =
        format_name && close_to_others(path) && rr_bundle_save(bundle, exported, size);
    explicit_bzero(exported, sizeof exported);
    if (done) {
        rr_note("unsealed \"%s\", as %s", path, format_name);
        rr_reload_sshd(path);
    }
    return done;
}

static bool apply(const struct rr_call *call, const char *path)
{
    struct rr_bundle bundle;
    regrsa_public_key *key;
    const bool done = read_key(&bundle, &key, path) && unseal(call, &bundle, key);

    regrsa_public_key_free(key);
    rr_bundle_free(&bundle);
    return done;
}

static void conclude(const struct rr_call *call)
{
    rr_note("restart the programs that use these keys");
    if (!encrypts(call)) {
        rr_note("warning: the keys are in clear; whoever reads them has the keys");
        rr_warn_of_freed_key();
    }
}

enum rr_exit rr_export_in_place(const struct rr_call *call)
{
    if ((!encrypts(call) && !rr_may_use_key_file(call)) || !rr_require_vault_file(call->config))
        return RR_EXIT_FAILURE;
    return rr_change_in_place(call, &(struct rr_change){plan, apply, conclude, true});
}

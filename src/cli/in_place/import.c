// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/bundle.h"
#include "cli/io/inspect.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"
#include "cli/ssh/host_key.h"
#include "cli/ssh/public_file.h"
#include "files.h"
#include "format.h"
#include "in_place.h"
#include "lib/private/file_update.h"
#include "lib/private/sealing.h"
#include "lib/private/survey.h"
#include "readers.h"

#include <openssl/provider.h>

#include <signal.h>

#define CANNOT_SEAL "cannot seal \"%s\""

static bool needs_provider; /* for some key that was sealed */

static bool survey_file(regrsa_survey *survey, const char *path)
{
    struct rr_input input;

    if (!rr_input_open(&input, path))
        return false;
    const regrsa_status status = regrsa_survey_file(survey, input.fd);
    rr_input_close(&input);
    return rr_check(status, CANNOT_SEAL, path);
}

static bool check_key(const regrsa_survey *survey, const char *path)
{
    const regrsa_found_key *key = &survey->keys[0];

    if (survey->count == 0)
        return rr_refuse("\"regrsa scan\" lists the files that do",
                         CANNOT_SEAL ": it holds no private key", path);
    if (survey->is_archive)
        return rr_refuse("put the key in a file of its own",
                         CANNOT_SEAL ": it is an archive, or larger than 1 MiB", path);
    return survey->count > 1 || !*key->obstacle ||
           rr_refuse(*key->remedy ? key->remedy : NULL, CANNOT_SEAL ": %s", path, key->obstacle);
}

/* A run that was killed may have left a host key untried. */
static bool confirm_sealed(const char *path)
{
    rr_note("\"%s\" is already sealed", path);
    return !rr_host_key_name(path) || rr_try_host_key(path);
}

static enum rr_plan plan(const struct rr_call *call, const char *path)
{
    struct rr_inspection found;
    struct rr_bundle bundle = {0};
    regrsa_survey survey;

    if (!survey_file(&survey, path))
        return RR_PLAN_REFUSE;
    if (survey.count == 0 && rr_inspect_file(&found, path) && found.has_sealed_key)
        return confirm_sealed(path) ? RR_PLAN_LEAVE : RR_PLAN_REFUSE;

    const bool may_seal =
        check_key(&survey, path) && rr_bundle_read(&bundle, path) && rr_check_readers(call, path) &&
        rr_check_host_key(call, path, rr_format_of_clear_key(&bundle) == RR_FORMAT_OPENSSH);
    rr_bundle_free(&bundle);
    return may_seal ? RR_PLAN_CHANGE : RR_PLAN_REFUSE;
}

/* Only sshd's agent can show that it will serve the key, and only once the file is sealed. */
static bool save_and_try(struct rr_bundle *bundle, const uint8_t *sealed, size_t size)
{
    const char *path = bundle->path;
    struct rr_contents saved;

    if (!rr_bundle_save(bundle, sealed, size))
        return false;
    if (rr_try_host_key(path))
        return true;
    if (rr_read_contents(&saved, path, REGRSA_MAX_FILE_SIZE) &&
        rr_check(
            regrsa_update_file(path, saved.data, saved.size, bundle->old.data, bundle->old.size),
            "cannot put the clear key back in \"%s\"", path))
        rr_note("\"%s\" is as it was", path);
    rr_contents_free(&saved);
    return false;
}

/* A login that drops meanwhile must not leave the key sealed and untried. */
static bool save_host_key(struct rr_bundle *bundle, const uint8_t *sealed, size_t size)
{
    sigset_t all, before;

    sigfillset(&all);
    sigdelset(&all, SIGCHLD); /* the trial's shell inherits the mask */
    sigprocmask(SIG_BLOCK, &all, &before);

    const bool saved = save_and_try(bundle, sealed, size);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return saved;
}

static bool save(struct rr_bundle *bundle, uint8_t *sealed, size_t size)
{
    const enum rr_key_format format = rr_format_of_clear_key(bundle);
    const char *host_key = rr_host_key_name(bundle->path);
    const bool is_for_ssh = host_key || format == RR_FORMAT_OPENSSH;

    size = rr_append_format_line(sealed, size, format);
    if (is_for_ssh && !rr_provide_ssh_public_file(host_key ? host_key : bundle->path, sealed, size))
        return false;
    if (!(host_key ? save_host_key : rr_bundle_save)(bundle, sealed, size))
        return false;
    rr_announce_sealed_key(bundle->path, sealed, size);
    if (format == RR_FORMAT_DER)
        rr_note("warning: it was DER, and a sealed key is PEM; tell its program so");
    if (is_for_ssh && !host_key)
        rr_note("ssh can use it only through \"regrsa ssh-agent\"");
    needs_provider |= !is_for_ssh;
    return true;
}

static bool seal(const struct rr_call *call, struct rr_bundle *bundle)
{
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE + RR_FORMAT_LINE_BYTES];
    const struct rr_contents *old = &bundle->old;
    regrsa_public_key *key;
    size_t size = 0;

    /* Another run may have come first. */
    if (regrsa_public_key_parse(&key, old->data, old->size) == REGRSA_OK) {
        regrsa_public_key_free(key);
        return confirm_sealed(bundle->path);
    }
    return rr_check(regrsa_import(call->config, sealed, REGRSA_MAX_ENCODED_SIZE, &size, old->data,
                                  old->size),
                    CANNOT_SEAL, bundle->path) &&
           save(bundle, sealed, size);
}

static bool apply(const struct rr_call *call, const char *path)
{
    struct rr_bundle bundle;
    regrsa_survey survey;

    if (!rr_option(call, "key-passphrase-file") && survey_file(&survey, path) && survey.count > 0 &&
        survey.keys[0].is_encrypted)
        rr_note("\"%s\" has a passphrase of its own", path);

    const bool done = rr_bundle_read(&bundle, path) && seal(call, &bundle);
    rr_bundle_free(&bundle);
    return done;
}

static void conclude(const struct rr_call *call)
{
    (void)call;
    if (needs_provider && !OSSL_PROVIDER_available(NULL, "regrsa"))
        rr_note("warning: OpenSSL cannot load a sealed key until you switch the provider on: "
                "regrsa openssl-config >> /etc/ssl/openssl.cnf");
    rr_describe_rescue();
    rr_note("restart the programs that use these keys: until then they have them in RAM");
    rr_note("the old keys stay in the disk's freed blocks, and in every backup and snapshot; "
            "only new keys are free of that");
    rr_warn_of_freed_key();
}

enum rr_exit rr_import_in_place(const struct rr_call *call)
{
    return rr_change_in_place(
        call,
        &(struct rr_change){plan, apply, conclude, !regrsa_seals_through_backend(call->config)});
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/in_place/in_place.h"
#include "cli/io/bundle.h"
#include "cli/io/input.h"
#include "cli/io/inspect.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"
#include "cli/ssh/host_key.h"

#include <string.h>
#include <sys/stat.h>

#define CERTIFICATE "CERTIFICATE-----"

static void warn_of_original(const char *path, bool was_replaced)
{
    if (rr_is_standard_input(path))
        rr_note(
            "the original key is still wherever it came from, on disk and in clear if it was so");
    else if (was_replaced)
        rr_note("the original \"%s\" was replaced, but its blocks are still on disk", path);
    else
        rr_note("the original \"%s\" is still on disk, in clear unless it is encrypted; destroy "
                "it once the vault is backed up",
                path);
}

/* Whether the output has certificates to keep, or is the input itself. */
static bool is_bundle(const char *output, bool is_input)
{
    struct rr_inspection found;
    struct stat file;

    return !rr_is_standard_output(output) && stat(output, &file) == 0 && S_ISREG(file.st_mode) &&
           (is_input ||
            (rr_inspect_file(&found, output) && (found.has_certificate || found.is_pkcs12)));
}

static bool save_in(struct rr_bundle *bundle, const uint8_t *sealed, size_t size)
{
    struct stat file;
    const bool has_other_names = stat(bundle->path, &file) == 0 && file.st_nlink > 1;
    const bool saved = rr_bundle_save(bundle, sealed, size);

    rr_bundle_free(bundle);
    if (saved && has_other_names)
        rr_note("warning: another hard link to \"%s\" still holds the original key", bundle->path);
    if (saved)
        rr_announce_sealed_key(bundle->path, sealed, size);
    return saved;
}

static bool import(const struct rr_call *call, struct rr_bundle *bundle)
{
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    struct rr_contents file;
    size_t size = 0;

    if (!rr_read_contents(&file, call->operand, REGRSA_MAX_FILE_SIZE))
        return false;
    regrsa_status status =
        regrsa_import(call->config, sealed, sizeof sealed, &size, file.data, file.size);
    const bool drops_certificates =
        rr_is_pkcs12(file.data, file.size) ||
        (!bundle && memmem(file.data, file.size, CERTIFICATE, strlen(CERTIFICATE)));
    rr_contents_free(&file);

    if (!rr_check(status, "cannot import \"%s\"", call->operand) ||
        !(bundle ? save_in(bundle, sealed, size) : rr_save_sealed_key(call, sealed, size)))
        return false;
    if (drops_certificates)
        rr_note("the original's certificates were not copied; keep them before you destroy it");
    return true;
}

static enum rr_exit import_to_output(const struct rr_call *call)
{
    const char *path = call->operand, *output = rr_option(call, "output");
    const bool in_place = rr_is_read_from(path, output);
    struct rr_bundle bundle = {0};

    if (!rr_output_check(call, NULL))
        return RR_EXIT_FAILURE;
    if (in_place && rr_host_key_name(output))
        return rr_exit_status(rr_refuse("use --in-place, which sees that sshd can still use it",
                                        "cannot replace \"%s\": it is sshd's host key", output));
    const bool done = is_bundle(output, in_place)
                          ? rr_bundle_read(&bundle, output) && import(call, &bundle)
                          : import(call, NULL);
    rr_bundle_free(&bundle);
    if (!done)
        return RR_EXIT_FAILURE;
    warn_of_original(path, rr_is_read_from(path, output)); /* no longer so for a hard link */
    rr_warn_of_freed_key();
    return RR_EXIT_OK;
}

static enum rr_exit run(const struct rr_call *call)
{
    const bool in_place = rr_option(call, "in-place") != NULL;

    if (!rr_check_in_place_usage(call) || !rr_reserve_input(call, call->operand))
        return RR_EXIT_USAGE;
    if (!in_place && !rr_option(call, "output")) {
        rr_refuse_usage(call, "import needs -o SEALED, or --in-place");
        return RR_EXIT_USAGE;
    }
    if (!rr_may_use_key_file(call))
        return RR_EXIT_FAILURE;
    return in_place ? rr_import_in_place(call) : import_to_output(call);
}

const struct rr_command rr_command_import = {
    .name = "import",
    .summary = "seal an existing private key",
    .usage = "KEYFILE -o SEALED [OPTION]...\n"
             "       regrsa import --in-place [OPTION]... KEYFILE...",
    .description =
        "Seal the private key in KEYFILE (- for standard input): RSA or RSA-PSS of 1024\n"
        "to 4096 bits, P-256, P-384 or Ed25519. The file may be PKCS#1, PKCS#8, PKCS#12,\n"
        "SEC1 or OpenSSH; PEM or DER; clear or encrypted. The key is checked, and tried\n"
        "once it is sealed. KEYFILE stays where it is. Needs the vault's passphrase,\n"
        "unless the module or the agent is unlocked and you could unlock it.\n\n"
        "With --in-place, replace the key in each KEYFILE, and keep all else: its\n"
        "certificates, comments, owner, mode, extended attributes and links. The old key\n"
        "stays in the disk's freed blocks and in backups. A key that its program could no\n"
        "longer use is refused, as sshd's are until regrsa-ssh-agent is enabled.\n",
    .example = "regrsa import server.pem -o server.key\n"
               "  regrsa import --in-place /etc/ssl/private/site.key",
    .operand = "KEYFILE",
    .operand_repeats = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_FOR_SEALING,
    .options =
        (const struct rr_option[]){
            {.name = "output",
             .letter = 'o',
             .value = "SEALED",
             .help = "write the sealed key to SEALED"},
            {.name = "in-place", .help = "seal each KEYFILE's key where it is"},
            {.name = "key-passphrase-file",
             .value = "FILE",
             .help = "read KEYFILE's own passphrase from FILE"},
            {.name = "force",
             .letter = 'f',
             .help = "replace the output file if it exists; or seal a\nkey in place that a program "
                     "may then fail to use"},
            {0},
        },
    .run = run,
};

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/input.h"
#include "cli/io/inspect.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"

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
        !rr_save_sealed_key_in(call, bundle, sealed, size))
        return false;
    if (drops_certificates)
        rr_note("the original's certificates were not copied; keep them before you destroy it");
    return true;
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *path = call->operand, *output = rr_option(call, "output");
    const bool in_place = rr_is_read_from(path, output);
    struct rr_bundle bundle = {0};

    if (!rr_reserve_input(call, path))
        return RR_EXIT_USAGE;
    if (!rr_may_use_key_file(call) || !rr_output_check(call, NULL))
        return RR_EXIT_FAILURE;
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

const struct rr_command rr_command_import = {
    .name = "import",
    .summary = "seal an existing private key",
    .usage = "KEYFILE -o SEALED [--key-passphrase-file FILE]",
    .description =
        "Seal the private key in KEYFILE (- for standard input): RSA or RSA-PSS of 1024\n"
        "to 4096 bits, P-256, P-384 or Ed25519. The file may be PKCS#1, PKCS#8, PKCS#12,\n"
        "SEC1 or OpenSSH; PEM or DER; clear or encrypted. The key is checked, and tried\n"
        "once it is sealed. KEYFILE stays where it is. Needs the vault's passphrase,\n"
        "unless the module or the agent is unlocked and you could unlock it.\n\n"
        "With --force, SEALED may be KEYFILE itself. Only the key in it is then replaced,\n"
        "and its certificates and comments stay.\n",
    .example = "regrsa import server.pem -o server.key",
    .operand = "KEYFILE",
    .handles_secrets = true,
    .vault_use = RR_VAULT_FOR_SEALING,
    .options =
        (const struct rr_option[]){
            RR_OPTION_SEALED_OUTPUT,
            {.name = "key-passphrase-file",
             .value = "FILE",
             .help = "read KEYFILE's own passphrase from FILE"},
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/input.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "cli/io/sealing.h"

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

static enum rr_exit run(const struct rr_call *call)
{
    const char *path = call->operand;
    bool in_place = rr_is_read_from(path, rr_option(call, "output"));
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    struct rr_contents file;
    size_t size = 0;

    if (!rr_reserve_input(call, path))
        return RR_EXIT_USAGE;
    if (!rr_may_use_key_file(call) || !rr_output_check(call, NULL) ||
        !rr_read_contents(&file, path, REGRSA_MAX_FILE_SIZE))
        return RR_EXIT_FAILURE;
    regrsa_status status =
        regrsa_import(call->config, sealed, sizeof sealed, &size, file.data, file.size);
    rr_contents_free(&file);

    if (!rr_check(status, "cannot import \"%s\"", path) || !rr_save_sealed_key(call, sealed, size))
        return RR_EXIT_FAILURE;
    warn_of_original(path, in_place);
    rr_warn_of_freed_key();
    return RR_EXIT_OK;
}

const struct rr_command rr_command_import = {
    .name = "import",
    .summary = "seal an existing private key",
    .usage = "KEYFILE -o SEALED [--key-passphrase-file FILE]",
    .description =
        "Seal the RSA or RSA-PSS private key in KEYFILE (- for standard input), of 1024\n"
        "to 4096 bits. The file may be PKCS#1, PKCS#8, PKCS#12 or OpenSSH; PEM or DER;\n"
        "clear or encrypted. The key is checked, and tried once it is sealed. KEYFILE\n"
        "stays where it is. Needs the vault's passphrase.\n",
    .example = "regrsa import server.pem -o server.key",
    .operand = "KEYFILE",
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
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

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The regrsa command: parses the command line, and runs one of the commands in commands.c. */
#include "arguments.h"
#include "cli/io/report.h"
#include "freed_memory.h"
#include "help.h"
#include "interruption.h"
#include "key_names.h"
#include "lib/private/sealing.h"
#include "secrecy.h"
#include "settings.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * The next file or socket to be opened would take a closed one's number, and with it the input or
 * the output. Unlike /dev/null, this placeholder fails every read and write.
 */
static bool reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
            return false;
    return true;
}

static bool seals_through_backend(const regrsa_config *config)
{
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    if (!regrsa_seals_through_backend(config))
        return false;
    if (regrsa_vault_read_id(config, id) != REGRSA_OK)
        rr_note(
            "warning: \"%s\" cannot be read, so the key is sealed for the vault that the backend "
            "is unlocked with; without that vault, it is lost at the next lock",
            regrsa_config_get(config, REGRSA_SETTING_VAULT));
    return true;
}

static bool opens_vault(const struct rr_call *call)
{
    regrsa_backend backend;

    if (call->command->vault_use == RR_VAULT_FOR_SEALING)
        return !seals_through_backend(call->config);
    if (call->command->vault_use != RR_VAULT_FOR_BACKEND)
        return call->command->vault_use == RR_VAULT_OPENED;
    return regrsa_config_backend(call->config, &backend) == REGRSA_OK &&
           backend == REGRSA_BACKEND_PROCESS;
}

static enum rr_exit run(struct rr_call *call)
{
    if (!rr_forbid_dumps())
        return RR_EXIT_FAILURE;
    if (call->command->handles_secrets)
        rr_wipe_what_libcrypto_frees();
    rr_catch_signals();
    if (!rr_check(regrsa_config_new(&call->config), "cannot start"))
        return RR_EXIT_FAILURE;

    enum rr_exit status = RR_EXIT_USAGE;
    regrsa_directory *names = NULL;
    if (rr_apply_settings(call)) {
        rr_resolve_key_names(call, &names);
        status = opens_vault(call) && !rr_may_open_vault(call) ? RR_EXIT_FAILURE
                                                               : call->command->run(call);
    }
    regrsa_directory_close(names);
    regrsa_config_free(call->config);
    return status;
}

int main(int argc, char **argv)
{
    enum rr_exit status = RR_EXIT_OK;
    struct rr_call call = {.operands = calloc((size_t)argc + 1, sizeof *call.operands)};

    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    /* A write that fails must return, so that the command wipes and tidies up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    if (!call.operands || !reserve_standard_descriptors())
        status = rr_exit_status(rr_refuse_errno("cannot start"));
    else if (!rr_parse_arguments(&call, argc, argv))
        status = RR_EXIT_USAGE;
    else if (rr_option(&call, "version"))
        printf("regrsa %s\n", regrsa_version());
    else if (rr_option(&call, "help"))
        rr_print_help(call.command);
    else
        status = run(&call);
    free((void *)call.operands);

    rr_die_if_interrupted();
    if (fflush(stdout) != 0 || ferror(stdout))
        status = rr_exit_status(rr_refuse_errno("cannot write to standard output"));
    return (int)status;
}

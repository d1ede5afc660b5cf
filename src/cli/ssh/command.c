// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/socket_file.h"
#include "cli/arguments.h"
#include "cli/io/key.h"
#include "cli/io/report.h"
#include "server.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>

static int take_passed_socket(void)
{
    int listens = 0;

    if (getsockopt(RR_PASSED_SOCKET, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                   &(socklen_t){sizeof listens}) == 0 &&
        listens)
        return RR_PASSED_SOCKET;
    rr_refuse("use ListenStream= with a path", "the service manager passed no listening socket");
    return -1;
}

/* Only the process backend is opened now. The others may be locked or absent until later. */
static bool open_vault(regrsa_vault **vault, const regrsa_config *config)
{
    regrsa_backend backend;

    return rr_check(regrsa_config_backend(config, &backend), "cannot use these settings") &&
           (backend != REGRSA_BACKEND_PROCESS ||
            (rr_require_vault_file(config) &&
             rr_check(regrsa_vault_open(vault, config), "cannot open the vault")));
}

static enum rr_exit run(const struct rr_call *call)
{
    struct rr_socket_file file = {
        .path = rr_option(call, "listen"),
        .hint = "name another path with --listen",
        .mode = 0600,
        .group = (gid_t)-1,
        .refuse = rr_refuse,
    };
    struct rr_ssh_keys keys = {call->config, call->operands, NULL};
    regrsa_vault *vault = NULL;
    char whole_path[PATH_MAX];

    if (!file.path && !rr_socket_was_passed()) {
        rr_refuse_usage(call, "ssh-agent needs --listen PATH, the socket for SSH's programs");
        return RR_EXIT_USAGE;
    }
    /* A service starts before its keys are sealed, and one bad key must not take the rest away. */
    if (file.path && !(rr_socket_file_is_free(&file) && rr_ssh_check_keys(&keys)))
        return RR_EXIT_FAILURE;
    if (!open_vault(&vault, call->config))
        return RR_EXIT_FAILURE;
    keys.vault = vault;

    const int listener = file.path ? rr_socket_file_bind(&file, SOCK_STREAM) : take_passed_socket();
    if (listener >= 0 && file.path && realpath(file.path, whole_path))
        rr_note("listening; set SSH_AUTH_SOCK to \"%s\"", whole_path);
    if (listener >= 0 && rr_ssh_serve(listener, &keys))
        rr_socket_file_remove(&file);
    regrsa_vault_close(vault);
    return rr_exit_status(listener >= 0);
}

const struct rr_command rr_command_ssh_agent = {
    .name = "ssh-agent",
    .summary = "let ssh, sshd and git use sealed keys",
    .usage = "--listen PATH [SEALED]...",
    .description =
        "Speak the SSH agent protocol on a socket that only you can use, in the\n"
        "foreground. It offers each SEALED or, with none, every key in the key directory.\n"
        "It only lists keys and signs: a request to add a key is refused.\n\n"
        "For sshd's host keys, run \"systemctl enable --now regrsa-ssh-agent\" instead.\n",
    .example = "regrsa ssh-agent --listen ~/.ssh/agent.sock ~/.ssh/id_ed25519\n"
               "  SSH_AUTH_SOCK=~/.ssh/agent.sock ssh example.org",
    .operand = "SEALED",
    .operand_is_optional = true,
    .operand_repeats = true,
    .operand_is_key = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_FOR_BACKEND,
    .options =
        (const struct rr_option[]){
            {.name = "listen",
             .letter = 'a',
             .value = "PATH",
             .help = "the socket to make, unless systemd passes one"},
            {0},
        },
    .run = run,
};

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "passphrase.h"

#include "cli/arguments.h"
#include "input.h"
#include "lib/private/machine.h"
#include "report.h"
#include "terminal.h"

#include <openssl/crypto.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct source {
    const char *option, *noun, *prompt;
} sources[] = {
    [REGRSA_PASSPHRASE_VAULT] = {"passphrase-file", "the vault's passphrase", "Vault passphrase: "},
    [REGRSA_PASSPHRASE_NEW] = {"new-passphrase-file", "the new passphrase",
                               "New vault passphrase: "},
    [REGRSA_PASSPHRASE_KEY_FILE] = {"key-passphrase-file", "the key file's passphrase",
                                    "Key file passphrase: "},
    [REGRSA_PASSPHRASE_EXPORT] = {"export-passphrase-file", "the exported key's passphrase",
                                  "Exported key's passphrase: "},
};
enum { ROLE_END = sizeof sources / sizeof *sources };

static bool read_typed(int terminal, const struct source *source, const char *prompt, char *buffer,
                       size_t capacity, size_t *length)
{
    switch (rr_terminal_read(terminal, prompt, buffer, capacity, length)) {
    case RR_TYPED_LINE:
        return true;
    case RR_TYPED_NOTHING:
        return rr_refuse(NULL, "%s was not entered", source->noun);
    case RR_TYPED_TOO_MUCH:
        return rr_refuse(NULL, "%s is longer than the limit of %zu bytes", source->noun, capacity);
    case RR_TYPED_ERROR:
        return rr_refuse_errno("cannot read %s from the terminal", source->noun);
    default:
        return false;
    }
}

static bool confirm(int terminal, const struct source *source, const char *first, size_t length)
{
    char second[REGRSA_MAX_PASSPHRASE_SIZE];
    size_t second_length;

    if (!read_typed(terminal, source, "Repeat the passphrase: ", second, sizeof second,
                    &second_length))
        return false;
    bool same = second_length == length && CRYPTO_memcmp(first, second, length) == 0;
    explicit_bzero(second, sizeof second);
    return same || rr_refuse(NULL, "the two passphrases differ; nothing was changed");
}

static int open_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

    /* A console that init set up is often no process's controlling terminal. */
    if (terminal < 0 && isatty(STDIN_FILENO))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return terminal;
}

static bool ask(const struct source *source, char *buffer, size_t capacity, size_t *length,
                bool is_new)
{
    const int terminal = open_terminal();

    if (terminal < 0) {
        rr_note("%s is needed, and there is no terminal to ask at", source->noun);
        rr_hint("give it with --%s FILE", source->option);
        return false;
    }
    bool answered = read_typed(terminal, source, source->prompt, buffer, capacity, length) &&
                    (!is_new || confirm(terminal, source, buffer, *length));
    close(terminal);
    return answered;
}

regrsa_status rr_passphrase_supply(void *user, char *buffer, size_t capacity, size_t *length,
                                   regrsa_passphrase_role role, int is_new)
{
    (void)user;
    return ask(&sources[role], buffer, capacity, length, is_new) ? REGRSA_OK : REGRSA_ERR_CANCELLED;
}

const char *rr_passphrase_copied_from(const struct rr_call *call)
{
    const char *new_file = rr_option(call, sources[REGRSA_PASSPHRASE_NEW].option);

    if (regrsa_config_get(call->config, REGRSA_SETTING_PASSPHRASE_FILE) ||
        (new_file && !(rr_is_standard_input(new_file) && isatty(STDIN_FILENO))))
        return RR_FROM_FILE;

    const int terminal = open_terminal();
    if (terminal < 0)
        return NULL;

    const bool is_console = rr_terminal_is_console(terminal);
    close(terminal);
    return is_console ? NULL : "a pseudo-terminal (SSH, sudo, tmux)";
}

const char *rr_passphrase_in_file(const struct rr_call *call, const char *path)
{
    for (int role = REGRSA_PASSPHRASE_VAULT; role < ROLE_END; role++)
        if (rr_is_read_from(rr_option(call, sources[role].option), path))
            return sources[role].noun;
    if (rr_is_read_from(regrsa_config_get(NULL, REGRSA_SETTING_PASSPHRASE_FILE), path))
        return sources[REGRSA_PASSPHRASE_VAULT].noun;
    return NULL;
}

bool rr_passphrase_configure(struct rr_call *call)
{
    for (int role = REGRSA_PASSPHRASE_VAULT; role < ROLE_END; role++) {
        const char *given = rr_option(call, sources[role].option), *path = given;

        if (!path && role == REGRSA_PASSPHRASE_VAULT)
            path = regrsa_config_get(call->config, REGRSA_SETTING_PASSPHRASE_FILE);
        if (!path)
            continue;
        if (!rr_reserve_input(call, path))
            return false;
        /* Reading a terminal as a file would echo the passphrase, so ask instead. */
        if (rr_is_standard_input(path) && isatty(STDIN_FILENO)) {
            if (role == REGRSA_PASSPHRASE_VAULT)
                unsetenv("REGRSA_PASSPHRASE_FILE");
        } else if (given && !rr_check(regrsa_config_set_passphrase_file(call->config, role, given),
                                      "--%s", sources[role].option)) {
            return false;
        }
    }
    return rr_check(regrsa_config_set_passphrase_callback(call->config, rr_passphrase_supply, NULL),
                    "cannot ask for passphrases");
}

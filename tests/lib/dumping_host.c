// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Takes the steps that its arguments name, and exits with 1 if it is then dumpable, else with 0. */
#include <regrsa.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILED = 2, NOBODY = 65534 };

static regrsa_vault *vault;
static regrsa_key *key;

static bool sign(void)
{
    const uint8_t digest[32] = {0};
    uint8_t signature[REGRSA_MAX_BITS / 8];

    return regrsa_sign_pkcs1(key, signature, sizeof(signature), digest, sizeof(digest),
                             REGRSA_HASH_SHA256) == REGRSA_OK;
}

static bool go_on_in_child(void)
{
    const pid_t child = fork();
    int status;

    if (child > 0)
        _exit(wait(&status) == child && WIFEXITED(status) ? WEXITSTATUS(status) : FAILED);
    return child == 0;
}

static bool take(const char *step)
{
    regrsa_info info;

    if (strcmp(step, "describe") == 0)
        return regrsa_backend_info(NULL, &info, sizeof(info)) == REGRSA_OK;
    if (strcmp(step, "passwd") == 0) /* opens the vault, and then lacks a new passphrase */
        return regrsa_vault_change_passphrase(NULL, 0) == REGRSA_ERR_NO_PASSPHRASE;
    if (strcmp(step, "open") == 0)
        return regrsa_vault_open(&vault, NULL) == REGRSA_OK;
    if (strcmp(step, "load") == 0)
        return regrsa_key_load_file(vault, &key, "key.sealed") == REGRSA_OK;
    if (strcmp(step, "sign") == 0)
        return sign();
    if (strcmp(step, "fork") == 0)
        return go_on_in_child();
    if (strcmp(step, "setuid") == 0)
        return setuid(NOBODY) == 0;
    if (strcmp(step, "prctl") == 0)
        return prctl(PR_SET_DUMPABLE, 1) == 0;
    if (strcmp(step, "abort") == 0)
        abort();
    return false;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!take(argv[i])) {
            (void)fprintf(stderr, "%s failed: %s\n", argv[i], regrsa_error_detail());
            return FAILED;
        }
    }
    return prctl(PR_GET_DUMPABLE) != 0;
}

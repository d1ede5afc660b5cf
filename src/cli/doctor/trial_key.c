// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The key that the doctor signs with, when it was given none and cannot make one. */
#include "doctor.h"

#include <regrsa_directory.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool has_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

    if (terminal >= 0)
        close(terminal);
    return terminal >= 0 || isatty(STDIN_FILENO);
}

bool rr_can_make_key(const regrsa_config *config)
{
    const char *passphrase = regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE);

    return eaccess(regrsa_config_get(config, REGRSA_SETTING_VAULT), R_OK) == 0 &&
           (passphrase && !rr_is_standard_input(passphrase) ? eaccess(passphrase, R_OK) == 0
                                                            : has_terminal());
}

static bool is_of_vault(const char *path, const uint8_t *vault_id)
{
    regrsa_entry *entry;

    if (regrsa_entry_read(&entry, path) != REGRSA_OK)
        return false;

    const bool matches = memcmp(regrsa_public_key_vault_id(regrsa_entry_public(entry)), vault_id,
                                REGRSA_VAULT_ID_SIZE) == 0;
    regrsa_entry_free(entry);
    return matches;
}

void rr_borrow_key(struct rr_examination *exam, struct rr_contents *key_file)
{
    regrsa_directory *directory;

    if (regrsa_directory_open(&directory, exam->call->config) != REGRSA_OK)
        return;
    for (size_t i = 0; !key_file->data && i < regrsa_directory_count(directory); i++) {
        const char *path = regrsa_directory_path(directory, i);

        if (is_of_vault(path, exam->backend.vault_id) &&
            rr_read_contents(key_file, path, REGRSA_MAX_FILE_SIZE))
            rr_finding(exam, RR_FINE, "key", NULL, "without the passphrase, the trials use \"%s\"",
                       path);
    }
    if (!key_file->data && regrsa_directory_count(directory) > 0 &&
        exam->backend.flags & REGRSA_INFO_VAULT_ID)
        rr_finding(exam, RR_BROKEN, "key",
                   "unlock with the keys' own vault, or move them with \"regrsa rewrap\"",
                   "no key that can be read in the key directory belongs to the unlocked vault");
    regrsa_directory_close(directory);
}

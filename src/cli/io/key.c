/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "key.h"

#include "report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_absent(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool rr_read_key_file(struct rr_contents *file, const char *path)
{
    if (rr_read_contents(file, path, REGRSA_MAX_FILE_SIZE))
        return true;
    if (!rr_is_standard_input(path) && !strchr(path, '/') && is_absent(path))
        rr_hint("give a key's file, or one of the names that \"regrsa list\" shows");
    return false;
}

bool rr_require_vault_file(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    /* Any other failure, such as a bad regrsa.conf, is for the library to report. */
    if (!is_absent(path) || regrsa_vault_read_id(config, id) != REGRSA_ERR_NOT_FOUND)
        return true;
    return rr_refuse("restore it from a backup, or name it in REGRSA_VAULT; a new vault cannot "
                     "open this key",
                     "cannot read the vault \"%s\": %s", path, strerror(ENOENT));
}

bool rr_named_key_read(struct rr_named_key *key, const char *path)
{
    *key = (struct rr_named_key){.path = path};
    return rr_read_key_file(&key->file, path) &&
           rr_check(regrsa_public_key_parse(&key->public_key, key->file.data, key->file.size),
                    "cannot use \"%s\"", path);
}

bool rr_named_key_load(struct rr_named_key *key, const regrsa_config *config)
{
    regrsa_vault *vault = NULL;
    regrsa_backend backend;

    if (regrsa_config_backend(config, &backend) == REGRSA_OK && backend == REGRSA_BACKEND_PROCESS &&
        !rr_require_vault_file(config))
        return false;
    bool loaded = rr_check(regrsa_vault_open(&vault, config), "cannot open the vault") &&
                  rr_check(regrsa_key_load(vault, &key->loaded, key->file.data, key->file.size),
                           "cannot use \"%s\"", key->path);

    regrsa_vault_close(vault);
    return loaded;
}

void rr_named_key_free(struct rr_named_key *key)
{
    regrsa_key_free(key->loaded);
    regrsa_public_key_free(key->public_key);
    rr_contents_free(&key->file);
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "key.h"

#include "report.h"

bool rr_named_key_read(struct rr_named_key *key, const char *path)
{
    *key = (struct rr_named_key){.path = path};
    return rr_read_contents(&key->file, path, REGRSA_MAX_FILE_SIZE) &&
           rr_check(regrsa_public_key_parse(&key->public_key, key->file.data, key->file.size),
                    "cannot use \"%s\"", path);
}

bool rr_named_key_load(struct rr_named_key *key, const regrsa_config *config)
{
    regrsa_vault *vault = NULL;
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

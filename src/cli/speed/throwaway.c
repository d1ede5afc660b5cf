/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "throwaway.h"

#include "cli/io/report.h"
#include "lib/private/key_type.h"

#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static regrsa_status seal(regrsa_key **key, regrsa_config *config, const char *vault_path,
                          const uint8_t *der, size_t der_size)
{
    static const char passphrase[] = "throwaway";
    uint8_t sealed[REGRSA_MAX_ENCODED_SIZE];
    regrsa_vault *vault = NULL;
    size_t size = 0;
    regrsa_status status = regrsa_config_set(config, REGRSA_SETTING_VAULT, vault_path);

    if (status == REGRSA_OK)
        status = regrsa_config_set(config, REGRSA_SETTING_BACKEND, "process");
    if (status == REGRSA_OK)
        status = regrsa_config_set_passphrase(config, REGRSA_PASSPHRASE_VAULT, passphrase,
                                              strlen(passphrase));
    if (status == REGRSA_OK)
        status = regrsa_vault_create(config, 1);
    if (status == REGRSA_OK)
        status = regrsa_import(config, sealed, sizeof sealed, &size, der, der_size);
    if (status == REGRSA_OK)
        status = regrsa_vault_open(&vault, config);
    if (status == REGRSA_OK)
        status = regrsa_key_load(vault, key, sealed, size);
    regrsa_vault_close(vault);
    return status;
}

static bool seal_in_temporary_vault(regrsa_key **key, regrsa_config *config, const uint8_t *der,
                                    size_t size)
{
    const char *parent = secure_getenv("TMPDIR");
    char directory[PATH_MAX], vault[PATH_MAX + sizeof "/vault"];

    if (!parent || !*parent)
        parent = P_tmpdir;
    (void)snprintf(directory, sizeof directory, "%s/regrsa-XXXXXX", parent);
    if (!mkdtemp(directory))
        return rr_refuse_errno("cannot make a temporary directory in \"%s\"", parent);
    (void)snprintf(vault, sizeof vault, "%s/vault", directory);

    bool sealed = rr_check(seal(key, config, vault, der, size), "cannot seal a throwaway key");
    unlink(vault);
    rmdir(directory);
    return sealed;
}

static EVP_PKEY *generate(regrsa_key_type type, unsigned int bits)
{
    static const char query[] = "provider=default";

    if (type == REGRSA_KEY_RSA)
        return EVP_PKEY_Q_keygen(NULL, query, "RSA", (size_t)bits);
    if (type == REGRSA_KEY_ED25519)
        return EVP_PKEY_Q_keygen(NULL, query, "ED25519");
    return EVP_PKEY_Q_keygen(NULL, query, "EC", regrsa_key_type_title(type));
}

bool rr_throwaway_key(EVP_PKEY **clear, regrsa_key **sealed, regrsa_config *config,
                      regrsa_key_type type, unsigned int bits)
{
    uint8_t *der = NULL;

    *sealed = NULL;
    *clear = generate(type, bits);
    int size = *clear ? i2d_PrivateKey(*clear, &der) : 0;
    bool made = size > 0 ? seal_in_temporary_vault(sealed, config, der, (size_t)size)
                         : rr_refuse(NULL, "libcrypto could not generate a throwaway key");
    OPENSSL_free(der);
    return made;
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* OpenSSH's private key files, as its PROTOCOL.key defines them. */
#include "cost.h"
#include "lib/plaintext/rsa/numbers.h"
#include "openssh_cipher.h"
#include "refusals.h"

#include <stdio.h>
#include <string.h>

static const char magic[] = "openssh-key-v1";

/* Bytes yet to be read. Reading past the end sets `data` to NULL, and it stays so. */
struct wire {
    const uint8_t *data;
    size_t size;
};

static struct wire take(struct wire *from, size_t size)
{
    struct wire taken = {from->data, size};

    if (!from->data || size > from->size)
        return *from = (struct wire){NULL, 0};
    from->data += size;
    from->size -= size;
    return taken;
}

static uint32_t take_u32(struct wire *from)
{
    const uint8_t *b = take(from, 4).data;

    return b ? (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3] : 0;
}

static struct wire take_string(struct wire *from)
{
    return take(from, take_u32(from));
}

static void take_name(struct wire *from, char *name, size_t capacity)
{
    struct wire text = take_string(from);

    (void)snprintf(name, capacity, "%.*s", (int)text.size,
                   text.data ? (const char *)text.data : "");
}

static bool take_number(struct wire *from, BIGNUM *number)
{
    struct wire bytes = take_string(from);

    return bytes.data && BN_bin2bn(bytes.data, (int)bytes.size, number);
}

static regrsa_status read_private_part(struct rr_reader *reader, struct wire part, bool encrypted)
{
    uint32_t check = take_u32(&part);

    if (take_u32(&part) != check)
        return encrypted ? rr_refuse_passphrase() : rr_refuse_damaged("OpenSSH");
    take_string(&part); /* the key's type again */

    rr_rsa_numbers *key = reader->numbers = rr_numbers_new();
    if (!key)
        return rr_fail_memory();
    bool complete = take_number(&part, key->n) && take_number(&part, key->e) &&
                    take_number(&part, key->d) && take_number(&part, key->qinv) &&
                    take_number(&part, key->p) && take_number(&part, key->q);
    return complete ? REGRSA_OK : rr_refuse_damaged("OpenSSH");
}

static regrsa_status check_derivation(const char *name, uint32_t rounds)
{
    if (strcmp(name, "bcrypt") != 0)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_REENCRYPT,
                            "it uses the unsupported key derivation \"%s\"", name);
    if (rounds > RR_MAX_BCRYPT_ROUNDS)
        return rr_fail_hint(
            REGRSA_ERR_LIMIT, "save a copy with fewer: ssh-keygen -p -a 100 -f COPY",
            "its key derivation asks for %u rounds; the limit is %d", rounds, RR_MAX_BCRYPT_ROUNDS);
    return rounds > 0 ? REGRSA_OK : rr_refuse_damaged("OpenSSH");
}

regrsa_status rr_read_openssh(struct rr_reader *reader, uint8_t *data, size_t size)
{
    struct rr_openssh_encryption encryption;
    struct wire file = {data, size};
    char kdf[16], type[64];

    struct wire start = take(&file, sizeof magic);
    take_name(&file, encryption.cipher, sizeof encryption.cipher);
    take_name(&file, kdf, sizeof kdf);
    struct wire kdf_options = take_string(&file);
    uint32_t key_count = take_u32(&file);
    if (!file.data || memcmp(start.data, magic, sizeof magic) != 0 || key_count == 0)
        return rr_refuse_damaged("OpenSSH");
    if (key_count > 1)
        return rr_refuse_several_keys();

    struct wire public_part = take_string(&file);
    struct wire private_part = take_string(&file);
    take_name(&public_part, type, sizeof type);
    if (!public_part.data || !private_part.data)
        return rr_refuse_damaged("OpenSSH");
    if (strcmp(type, "ssh-rsa") != 0)
        return rr_refuse_not_rsa(type);

    bool encrypted = strcmp(encryption.cipher, "none") != 0;
    if (encrypted) {
        struct wire salt = take_string(&kdf_options);
        encryption.salt = salt.data;
        encryption.salt_size = salt.size;
        encryption.rounds = take_u32(&kdf_options);
        RR_TRY(check_derivation(kdf, encryption.rounds));

        uint8_t *writable = data + (private_part.data - data);
        RR_TRY(rr_openssh_decrypt(reader, writable, private_part.size, &encryption));
    }
    return read_private_part(reader, private_part, encrypted);
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* OpenSSH's private key files, as its PROTOCOL.key defines them. */
#include "cost.h"
#include "lib/plaintext/ec/clear_key.h"
#include "lib/plaintext/rsa/numbers.h"
#include "lib/private/ssh_wire.h"
#include "openssh_cipher.h"
#include "refusals.h"

#include <stdio.h>
#include <string.h>

static const char magic[] = "openssh-key-v1";

static void take_name(struct rr_wire *from, char *name, size_t capacity)
{
    struct rr_wire text = rr_wire_take_string(from);

    (void)snprintf(name, capacity, "%.*s", (int)text.size,
                   text.data ? (const char *)text.data : "");
}

static bool take_number(struct rr_wire *from, BIGNUM *number)
{
    struct rr_wire bytes = rr_wire_take_string(from);

    return bytes.data && BN_bin2bn(bytes.data, (int)bytes.size, number);
}

static struct rr_bytes bytes_of(struct rr_wire field)
{
    return (struct rr_bytes){field.data, field.size};
}

/* Each reader takes the fields that follow the type's name, in the file's two parts. */
struct key_type {
    const char *name, *title;
    regrsa_status (*read)(struct rr_reader *reader, const struct key_type *type,
                          struct rr_wire public_part, struct rr_wire part);
    int curve;
};

static regrsa_status read_rsa(struct rr_reader *reader, const struct key_type *type,
                              struct rr_wire public_part, struct rr_wire part)
{
    rr_rsa_numbers *key = reader->numbers = rr_numbers_new();

    (void)type, (void)public_part;
    if (!key)
        return rr_fail_memory();
    bool complete = take_number(&part, key->n) && take_number(&part, key->e) &&
                    take_number(&part, key->d) && take_number(&part, key->qinv) &&
                    take_number(&part, key->p) && take_number(&part, key->q);
    return complete ? REGRSA_OK : rr_refuse_damaged("OpenSSH");
}

static regrsa_status read_ecdsa(struct rr_reader *reader, const struct key_type *type,
                                struct rr_wire public_part, struct rr_wire part)
{
    rr_wire_take_string(&public_part); /* the curve's name, like the next */
    rr_wire_take_string(&part);

    const struct rr_wire point = rr_wire_take_string(&part);
    const struct rr_wire scalar = rr_wire_take_string(&part);
    if (!scalar.data)
        return rr_refuse_damaged("OpenSSH");
    RR_TRY(rr_ecdsa_from_scalar(&reader->curve_key, type->curve, bytes_of(scalar)));
    RR_TRY(rr_check_point(reader->curve_key, bytes_of(point)));
    return rr_check_point(reader->curve_key, bytes_of(rr_wire_take_string(&public_part)));
}

static regrsa_status read_ed25519(struct rr_reader *reader, const struct key_type *type,
                                  struct rr_wire public_part, struct rr_wire part)
{
    const struct rr_wire point = rr_wire_take_string(&part);
    struct rr_wire seed_and_point = rr_wire_take_string(&part);
    const struct rr_wire seed = rr_wire_take(&seed_and_point, point.size);

    (void)type;
    if (!seed.data)
        return rr_refuse_damaged("OpenSSH");
    RR_TRY(rr_ed25519_from_seed(&reader->curve_key, bytes_of(seed)));
    RR_TRY(rr_check_point(reader->curve_key, bytes_of(point)));
    RR_TRY(rr_check_point(reader->curve_key, bytes_of(seed_and_point)));
    return rr_check_point(reader->curve_key, bytes_of(rr_wire_take_string(&public_part)));
}

static const struct key_type *find_type(const char *name)
{
    static const struct key_type types[] = {
        {"ssh-rsa", "RSA", read_rsa, NID_undef},
        {"ecdsa-sha2-nistp256", "P-256", read_ecdsa, NID_X9_62_prime256v1},
        {"ecdsa-sha2-nistp384", "P-384", read_ecdsa, NID_secp384r1},
        {"ssh-ed25519", "Ed25519", read_ed25519, NID_undef},
    };

    for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++)
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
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
    struct rr_wire file = {data, size};
    char kdf[16], type_name[64];

    struct rr_wire start = rr_wire_take(&file, sizeof magic);
    take_name(&file, encryption.cipher, sizeof encryption.cipher);
    take_name(&file, kdf, sizeof kdf);
    struct rr_wire kdf_options = rr_wire_take_string(&file);
    uint32_t key_count = rr_wire_take_u32(&file);
    if (!file.data || memcmp(start.data, magic, sizeof magic) != 0 || key_count == 0)
        return rr_refuse_damaged("OpenSSH");
    if (key_count > 1)
        return rr_refuse_several_keys();

    struct rr_wire public_part = rr_wire_take_string(&file);
    struct rr_wire private_part = rr_wire_take_string(&file);
    take_name(&public_part, type_name, sizeof type_name);
    if (!public_part.data || !private_part.data)
        return rr_refuse_damaged("OpenSSH");

    const struct key_type *type = find_type(type_name);
    if (!type)
        return rr_refuse_algorithm(type_name);
    reader->type_title = type->title;

    bool encrypted = strcmp(encryption.cipher, "none") != 0;
    if (encrypted) {
        struct rr_wire salt = rr_wire_take_string(&kdf_options);
        encryption.salt = salt.data;
        encryption.salt_size = salt.size;
        encryption.rounds = rr_wire_take_u32(&kdf_options);
        RR_TRY(check_derivation(kdf, encryption.rounds));

        uint8_t *writable = data + (private_part.data - data);
        RR_TRY(rr_openssh_decrypt(reader, writable, private_part.size, &encryption));
    }

    const uint32_t check = rr_wire_take_u32(&private_part);
    if (rr_wire_take_u32(&private_part) != check)
        return encrypted ? rr_refuse_passphrase() : rr_refuse_damaged("OpenSSH");
    rr_wire_take_string(&private_part); /* the key's type again */
    return type->read(reader, type, public_part, private_part);
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/key.h"
#include "cli/io/output.h"
#include "cli/io/report.h"

#include <openssl/crypto.h>
#include <regrsa_ec.h>

#include <string.h>

static const char *const padding_names[] = {"oaep", "pkcs1", "none", NULL};
static const regrsa_padding paddings[] = {REGRSA_PADDING_OAEP, REGRSA_PADDING_PKCS1,
                                          REGRSA_PADDING_NONE};

/* The caller frees scheme->label. */
static bool parse_scheme(const struct rr_call *call, regrsa_scheme *scheme)
{
    const char *label = rr_option(call, "label");
    unsigned int padding = 0;
    long label_size = 0;

    if (!rr_option_choice(call, "padding", &padding, padding_names))
        return false;
    scheme->padding = paddings[padding];
    if (scheme->padding != REGRSA_PADDING_OAEP)
        return rr_option_absent(call, "hash", "--padding oaep") &&
               rr_option_absent(call, "mgf1", "--padding oaep") &&
               rr_option_absent(call, "label", "--padding oaep");
    if (!rr_option_hash(call, "hash", &scheme->hash) ||
        !rr_option_hash(call, "mgf1", &scheme->mgf1_hash))
        return false;
    if (!label || !*label)
        return true;
    scheme->label = OPENSSL_hexstr2buf(label, &label_size);
    scheme->label_len = (size_t)label_size;
    return scheme->label ||
           rr_refuse_usage(call, "--label must be pairs of hex digits, not \"%s\"", label);
}

static bool decrypt_to_output(const struct rr_call *call, const regrsa_key *key,
                              const struct rr_contents *ciphertext, const regrsa_scheme *scheme)
{
    uint8_t message[REGRSA_MAX_KEY_SIZE];
    size_t size = 0;
    regrsa_status status = regrsa_decrypt(key, message, sizeof message, &size, ciphertext->data,
                                          ciphertext->size, scheme);

    /* Saying what was wrong with the padding would help an attacker to decrypt. */
    if (status == REGRSA_ERR_DECRYPT)
        return rr_refuse(NULL, "decryption failed");
    bool done =
        rr_check(status, "cannot decrypt") && rr_output_write(call, message, size, RR_SECRET);
    explicit_bzero(message, sizeof message);
    return done;
}

static bool read_ciphertext(struct rr_contents *ciphertext, const char *path,
                            const regrsa_public_key *key)
{
    size_t key_size = (regrsa_public_key_bits(key) + 7) / 8;

    if (regrsa_public_key_type(key) != REGRSA_KEY_RSA)
        return rr_refuse(NULL, "cannot decrypt: a key of the type %s only signs",
                         regrsa_key_type_name(regrsa_public_key_type(key)));
    return rr_read_contents(ciphertext, path, key_size) &&
           (ciphertext->size <= key_size ||
            rr_refuse("give one ciphertext, in binary rather than base64 or hex",
                      "cannot decrypt: the input has the wrong length: it is longer than the "
                      "key's %zu bytes",
                      key_size));
}

static enum rr_exit run(const struct rr_call *call)
{
    regrsa_scheme scheme = {.hash = REGRSA_HASH_SHA256};
    const char *key_path = rr_option(call, "key");
    struct rr_contents ciphertext = {0};
    struct rr_named_key key;

    if (!rr_reserve_input(call, key_path) || !rr_reserve_input(call, call->operand) ||
        !parse_scheme(call, &scheme))
        return RR_EXIT_USAGE;
    bool done = rr_named_key_read(&key, key_path) && rr_output_check(call, key_path) &&
                read_ciphertext(&ciphertext, call->operand, key.public_key) &&
                rr_named_key_load(&key, call->config) &&
                decrypt_to_output(call, key.loaded, &ciphertext, &scheme);
    rr_contents_free(&ciphertext);
    rr_named_key_free(&key);
    OPENSSL_free((void *)scheme.label);
    return rr_exit_status(done);
}

const struct rr_command rr_command_decrypt = {
    .name = "decrypt",
    .summary = "decrypt one ciphertext",
    .description = "Decrypt the binary ciphertext in FILE, or on standard input.\n\n"
                   "With pkcs1, a bad ciphertext is no error: it gives a pseudorandom message\n"
                   "(implicit rejection), as in OpenSSL 3.2 and later. OpenSSL's default hash for\n"
                   "OAEP is SHA-1; decrypt what it made by default with --hash sha1.\n",
    .example = "regrsa decrypt -k server.key -o secret secret.enc",
    RR_APPLIES_KEY_TO_FILE,
    .options =
        (const struct rr_option[]){
            RR_OPTION_KEY,
            {.name = "padding",
             .value = "NAME",
             .help = "oaep (default), pkcs1, or none for raw RSA"},
            {.name = "hash",
             .value = "NAME",
             .help = "OAEP: sha256 (default), or any that sign takes"},
            {.name = "mgf1", .value = "NAME", .help = "OAEP: the mask's hash; default as --hash"},
            {.name = "label", .value = "HEX", .help = "OAEP: the label; default empty"},
            RR_OPTION_OUTPUT,
            RR_OPTION_FORCE,
            {0},
        },
    .run = run,
};

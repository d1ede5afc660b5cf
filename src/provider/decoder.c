// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Turns a sealed file into a key, in the two stages that OSSL_STORE insists on: one finds the PEM
 * block, the other loads it. A decoder that returns 1 without calling back has declined the input,
 * and OpenSSL tries the next; one that returns 0 ends the search.
 */
#include "key.h"
#include "vault.h"

#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <string.h>

#define BEGIN "-----BEGIN "
#define OUR_BEGIN BEGIN REGRSA_SEALED_KEY_LABEL "-----"
#define END "-----END "

struct block {
    uint8_t bytes[2 * REGRSA_MAX_ENCODED_SIZE]; /* with room for indentation and CRLF */
    size_t length;
};

/*
 * The key decoder is also offered whatever a program hopes is DER, such as the first bytes of a PEM
 * file. It reads only while the armour decoder is calling back on the same thread.
 */
static _Thread_local unsigned int handing_over;

/*
 * The verdict on the last sealed key that this thread read. OSSL_STORE discards the key decoder's
 * errors and reports "unsupported", so the armour decoder, whose errors it keeps, raises it again.
 */
static _Thread_local regrsa_status refusal;

/* The decoders need no state but the provider's. */
static void *new_context(void *provider)
{
    return provider;
}

static void free_context(void *provider)
{
    (void)provider;
}

static int does_selection(void *provider, int selection)
{
    (void)provider;
    return selection == 0 || (selection & OSSL_KEYMGMT_SELECT_KEYPAIR);
}

/* True if only indentation or a byte-order mark precedes `boundary` in the line. */
static bool starts_with(const char *line, const char *boundary)
{
    return strncmp(line + strspn(line, " \t\xEF\xBB\xBF"), boundary, strlen(boundary)) == 0;
}

/*
 * Consumes one PEM block, as OpenSSL's own decoder does: the caller goes on from wherever the last
 * decoder stopped. Keeps the block only if it is a sealed key. Too long a one is cut short, and so
 * refused as truncated.
 */
static void read_block(const struct rr_provider *provider, struct block *block, OSSL_CORE_BIO *in)
{
    char line[256];
    bool inside = false;
    bool ours = false;

    block->length = 0;
    while (provider->bio_gets(in, line, sizeof(line)) > 0) {
        const size_t length = strlen(line);

        if (!inside && starts_with(line, BEGIN)) {
            inside = true;
            ours = starts_with(line, OUR_BEGIN);
        }
        if (ours && length <= sizeof(block->bytes) - block->length) {
            memcpy(block->bytes + block->length, line, length);
            block->length += length;
        }
        if (inside && starts_with(line, END))
            break;
    }
    OPENSSL_cleanse(line, sizeof(line)); /* it may have held someone else's private key */
}

static int announce(const char *type, OSSL_PARAM content, OSSL_CALLBACK *callback, void *argument)
{
    int object_type = OSSL_OBJECT_PKEY;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &object_type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, (char *)type, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_STRUCTURE, RR_SEALED_STRUCTURE, 0),
        content,
        OSSL_PARAM_END,
    };

    return callback(params, argument);
}

static int decode_armour(void *context, OSSL_CORE_BIO *in, int selection, OSSL_CALLBACK *callback,
                         void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    const struct rr_provider *provider = context;
    struct block block;
    regrsa_public_key *public_key;

    (void)selection;
    (void)ask;
    (void)ask_argument;
    read_block(provider, &block, in);
    if (block.length == 0)
        return 1;
    refusal = regrsa_public_key_parse(&public_key, block.bytes, block.length);
    if (!RR_CHECK(provider, refusal))
        return 0;
    const char *type = rr_pkey_type(public_key);
    regrsa_public_key_free(public_key);

    provider->set_error_mark(provider->core);
    handing_over++;
    const int result = announce(
        type, OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_DATA, block.bytes, block.length),
        callback, argument);
    handing_over--;
    if (refusal == REGRSA_OK) {
        provider->clear_last_error_mark(provider->core);
        return result;
    }
    provider->pop_error_to_mark(provider->core);
    return RR_CHECK(provider, refusal);
}

static bool load_private_half(struct rr_pkey *key, const struct block *block,
                              struct rr_prompt prompt)
{
    const regrsa_vault *vault;

    refusal = rr_acquire_vault(key->provider, &vault, prompt);
    if (refusal == REGRSA_OK)
        refusal = regrsa_key_load(vault, &key->sealed, block->bytes, block->length);
    return RR_CHECK(key->provider, refusal) && rr_pkey_begin_signature(key);
}

/*
 * When a key fails to load, Apache tries the file as DER, and logs only the last few errors. The
 * cause of the first failure would be lost if it were not repeated here.
 */
static int decline_der(const struct rr_provider *provider, OSSL_CORE_BIO *in)
{
    char start[sizeof(OUR_BEGIN)];

    if (provider->bio_gets(in, start, sizeof(start)) <= 0 || !starts_with(start, OUR_BEGIN))
        return 1;
    if (refusal == REGRSA_OK)
        return RR_RAISE(provider, REGRSA_ERR_FORMAT, "a sealed key is PEM, not DER");
    return RR_RAISE(provider, refusal, "when last read as PEM; hint: run \"regrsa doctor\"");
}

static int decode_key(void *context, OSSL_CORE_BIO *in, int selection, OSSL_CALLBACK *callback,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    struct rr_provider *provider = context;
    const bool wants_private = selection == 0 || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY);
    struct block block;
    regrsa_public_key *public_key;

    if (!handing_over)
        return decline_der(provider, in);
    read_block(provider, &block, in);
    if (block.length == 0)
        return 1;
    if (!RR_CHECK(provider, regrsa_public_key_parse(&public_key, block.bytes, block.length)))
        return 0;

    struct rr_pkey *key = rr_pkey_new(provider, rr_pkey_type(public_key));
    const int result =
        key && rr_pkey_set_public(key, public_key) &&
        (!wants_private || load_private_half(key, &block, (struct rr_prompt){ask, ask_argument})) &&
        announce(key->type,
                 OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, key, sizeof(*key)),
                 callback, argument);
    rr_pkey_free(key);
    regrsa_public_key_free(public_key);
    return result;
}

/* OpenSSL calls this if it finds no key manager of ours, as under "provider=default". */
static int export_object(void *provider, const void *reference, size_t size,
                         OSSL_CALLBACK *callback, void *argument)
{
    (void)reference;
    (void)size;
    (void)callback;
    (void)argument;
    return RR_RAISE(provider, REGRSA_ERR_KEY_USAGE, "a sealed key cannot move to another provider");
}

const OSSL_DISPATCH rr_armour_decoder_functions[] = {
    RR_DISPATCH(DECODER_NEWCTX, new_context),
    RR_DISPATCH(DECODER_FREECTX, free_context),
    RR_DISPATCH(DECODER_DECODE, decode_armour),
    {0},
};

const OSSL_DISPATCH rr_key_decoder_functions[] = {
    RR_DISPATCH(DECODER_NEWCTX, new_context),
    RR_DISPATCH(DECODER_FREECTX, free_context),
    RR_DISPATCH(DECODER_DOES_SELECTION, does_selection),
    RR_DISPATCH(DECODER_DECODE, decode_key),
    RR_DISPATCH(DECODER_EXPORT_OBJECT, export_object),
    {0},
};

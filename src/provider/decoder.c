// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Turns a sealed file into a key, in the two stages that OSSL_STORE insists on: one finds the PEM
 * block, the other loads it. A decoder that returns 1 without calling back has declined the input,
 * and OpenSSL tries the next; one that returns 0 ends the search.
 */
#include "key.h"
#include "vault.h"

#include <errno.h>
#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <regrsa_pem.h>
#include <string.h>

#define OUR_BEGIN "-----BEGIN " REGRSA_SEALED_KEY_LABEL "-----"

/* A sealed key's text. It is on the heap, since an ASYNC job has only 32 KiB of stack. */
struct block {
    uint8_t *bytes;
    size_t length;
};

/* What OpenSSL passes to a decoder. */
struct request {
    struct rr_provider *provider;
    int selection;
    OSSL_CALLBACK *callback;
    void *argument;
    struct rr_prompt prompt;
};

struct stream {
    const struct rr_provider *provider;
    OSSL_CORE_BIO *in;
    bool is_utf16;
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

/* BIO_gets() on a file stops at a zero byte, so after UTF-16's mark we read byte by byte. */
static size_t read_line(void *user, uint8_t *line, size_t capacity)
{
    struct stream *stream = user;
    size_t length = 0;
    size_t got;

    while (length < capacity && stream->provider->bio_read(stream->in, line + length, 1, &got)) {
        const uint8_t byte = line[length++];

        stream->is_utf16 |= byte == 0xfe || byte == 0xff;
        if (byte == '\n')
            break;
        if (!stream->is_utf16) {
            const int rest =
                stream->provider->bio_gets(stream->in, (char *)line + 1, (int)capacity - 1);

            return rest > 0 ? length + (size_t)rest : length;
        }
    }
    return length;
}

/*
 * Consumes one PEM block, as OpenSSL's own decoder does: the caller goes on from wherever the last
 * decoder stopped. Hands the block to `decode` only if it is a sealed key.
 */
static int with_next_block(const struct request *request, OSSL_CORE_BIO *in,
                           int (*decode)(const struct request *, struct block))
{
    struct stream stream = {.provider = request->provider, .in = in};
    struct block block = {.bytes = OPENSSL_malloc(REGRSA_MAX_ENCODED_SIZE)};

    if (!block.bytes)
        return 0;
    block.length = regrsa_pem_read_block(block.bytes, REGRSA_MAX_ENCODED_SIZE,
                                         REGRSA_SEALED_KEY_LABEL, read_line, &stream);

    const int result = block.length == 0 || decode(request, block);
    OPENSSL_free(block.bytes);
    return result;
}

static int announce(const struct request *request, const char *type, OSSL_PARAM content)
{
    int object_type = OSSL_OBJECT_PKEY;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &object_type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, (char *)type, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_STRUCTURE, RR_SEALED_STRUCTURE, 0),
        content,
        OSSL_PARAM_END,
    };

    return request->callback(params, request->argument);
}

/* OpenSSL asks for the private key even if the program goes on to use only the public one. */
static int raise_refusal(const struct rr_provider *provider)
{
    if (provider->vault)
        return RR_CHECK(provider, refusal);
    return RR_RAISE(provider, refusal,
                    "%s; hint: %s%sthe public key alone needs no vault: use -pubin, or "
                    "\"regrsa pubkey\"",
                    regrsa_error_detail(), rr_hint(refusal), *rr_hint(refusal) ? "; " : "");
}

/*
 * OpenSSH takes the private numbers out of a key that it has loaded, and crashes if it gets none.
 * If the file does not load, it reads the public key beside it, and asks its agent to sign.
 */
static bool is_openssh(void)
{
    static const char *const programs[] = {"ssh",  "ssh-add",   "ssh-keygen",  "ssh-keysign",
                                           "sshd", "sshd-auth", "sshd-session"};

    for (size_t i = 0; i < sizeof(programs) / sizeof(*programs); i++)
        if (strcmp(program_invocation_short_name, programs[i]) == 0)
            return true;
    return false;
}

static int hand_over(const struct request *request, struct block block)
{
    const struct rr_provider *provider = request->provider;
    regrsa_public_key *public_key;

    if (is_openssh())
        return 1;
    refusal = regrsa_public_key_parse(&public_key, block.bytes, block.length);
    if (!RR_CHECK(provider, refusal))
        return 0;
    const char *type = rr_pkey_type_of(public_key)->name;
    regrsa_public_key_free(public_key);

    provider->set_error_mark(provider->core);
    handing_over++;
    const int result = announce(
        request, type,
        OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_DATA, block.bytes, block.length));
    handing_over--;
    if (refusal == REGRSA_OK) {
        provider->clear_last_error_mark(provider->core);
        return result;
    }
    provider->pop_error_to_mark(provider->core);
    return raise_refusal(provider);
}

static int decode_armour(void *provider, OSSL_CORE_BIO *in, int selection, OSSL_CALLBACK *callback,
                         void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    const struct request request = {provider, selection, callback, argument, {ask, ask_argument}};

    return with_next_block(&request, in, hand_over);
}

static bool load_private_half(struct rr_pkey *key, struct block block, struct rr_prompt prompt)
{
    const regrsa_vault *vault;

    refusal = rr_acquire_vault(key->provider, &vault, prompt);
    if (refusal == REGRSA_OK)
        refusal = regrsa_key_load(vault, &key->sealed, block.bytes, block.length);
    return refusal == REGRSA_OK ? rr_pkey_begin_signature(key) : raise_refusal(key->provider);
}

static int load_key(const struct request *request, struct block block)
{
    const bool wants_private =
        request->selection == 0 || (request->selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY);
    regrsa_public_key *public_key;

    if (!RR_CHECK(request->provider,
                  regrsa_public_key_parse(&public_key, block.bytes, block.length)))
        return 0;

    struct rr_pkey *key = rr_pkey_new(request->provider, rr_pkey_type_of(public_key));
    const int result =
        key && key->type->set_public(key, public_key) &&
        (!wants_private || load_private_half(key, block, request->prompt)) &&
        announce(request, key->type->name,
                 OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, key, sizeof(*key)));
    rr_pkey_free(key);
    regrsa_public_key_free(public_key);
    return result;
}

/*
 * When a key fails to load, Apache tries the file as DER, and logs only the last few errors. The
 * cause of the first failure would be lost if it were not repeated here.
 */
static int decline_der(const struct rr_provider *provider, OSSL_CORE_BIO *in)
{
    char start[sizeof(OUR_BEGIN)];

    if (provider->bio_gets(in, start, sizeof(start)) <= 0 || strcmp(start, OUR_BEGIN) != 0)
        return 1;
    if (refusal == REGRSA_OK)
        return RR_RAISE(provider, REGRSA_ERR_FORMAT, "a sealed key is PEM, not DER");
    return RR_RAISE(provider, refusal, "when last read as PEM; hint: run \"regrsa doctor\"");
}

static int decode_key(void *provider, OSSL_CORE_BIO *in, int selection, OSSL_CALLBACK *callback,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument)
{
    const struct request request = {provider, selection, callback, argument, {ask, ask_argument}};

    return handing_over ? with_next_block(&request, in, load_key) : decline_der(provider, in);
}

/* OpenSSL calls this if it finds no key manager of ours, as under "provider=default". */
static int export_object(void *provider, const void *reference, size_t size,
                         OSSL_CALLBACK *callback, void *argument)
{
    (void)reference;
    (void)size;
    (void)callback;
    (void)argument;
    return RR_RAISE(provider, REGRSA_ERR_KEY_USAGE,
                    "a sealed key cannot move to another provider; hint: the property query, or "
                    "default_properties in openssl.cnf, must allow \"" RR_OURS "\"");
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

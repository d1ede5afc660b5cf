// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "commands.h"

#include "cli/arguments.h"
#include "cli/io/digest.h"
#include "cli/io/json.h"
#include "cli/io/output.h"
#include "cli/io/report.h"
#include "lib/private/key_type.h"
#include "signature.h"

#include <openssl/ec.h>
#include <openssl/evp.h>

#include <stdlib.h>
#include <strings.h>

/* What is signed: Ed25519's message, or else its digest. */
struct subject {
    regrsa_hash hash; /* 0 for Ed25519 */
    uint8_t *bytes;
    size_t size;
};

bool rr_option_key_type(const struct rr_call *call, regrsa_key_type *type)
{
    const char *names[REGRSA_KEY_ED25519 + 2];
    const char *given = rr_option(call, "type");
    unsigned int index = 0;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        names[i] = regrsa_key_type_name((regrsa_key_type)i);
    if (!given)
        return true;
    /* Messages spell a type as its standard does, and that is accepted too. */
    while (names[index] && strcasecmp(given, regrsa_key_type_title(index)) != 0)
        index++;
    if (!names[index] && !rr_option_choice(call, "type", &index, names))
        return false;
    *type = index;
    return *type == REGRSA_KEY_RSA || rr_option_absent(call, "bits", "--type rsa");
}

static bool parse_options(const struct rr_call *call, struct subject *subject, regrsa_key_type type)
{
    *subject = (struct subject){0};
    if (!rr_option_absent(call, "padding", "an RSA key") ||
        !rr_option_absent(call, "salt-length", "an RSA key") ||
        !rr_option_absent(call, "mgf1", "an RSA key"))
        return false;
    if (type == REGRSA_KEY_ED25519)
        return rr_option_absent(call, "hash", "an RSA or ECDSA key") &&
               rr_option_absent(call, "prehashed", "an RSA or ECDSA key");
    subject->hash = REGRSA_HASH_SHA256;
    return rr_option_hash(call, "hash", &subject->hash);
}

/* The caller frees subject->bytes, even after a failure. */
static bool read_subject(const struct rr_call *call, struct subject *subject,
                         struct rr_input *input)
{
    const size_t room = subject->hash ? RR_DIGEST_ROOM : REGRSA_ED25519_MAX_MESSAGE_SIZE + 1;

    subject->bytes = malloc(room);
    if (!subject->bytes)
        return rr_refuse_errno("cannot read \"%s\"", input->name);
    if (subject->hash) {
        subject->size = regrsa_hash_size(subject->hash);
        return rr_digest_input(call, subject->bytes, input, subject->hash);
    }

    const ssize_t size = rr_input_read(input, subject->bytes, room);
    subject->size = (size_t)size;
    if (size > REGRSA_ED25519_MAX_MESSAGE_SIZE)
        return rr_refuse("sign a list of checksums instead, or use another type of key",
                         "cannot use \"%s\": it is longer than the %d MiB that Ed25519 takes here",
                         input->name, REGRSA_ED25519_MAX_MESSAGE_SIZE >> 20);
    return size >= 0;
}

enum rr_exit rr_sign_with_curve(const struct rr_call *call, struct rr_named_key *key)
{
    struct rr_signature signature;
    struct subject subject;
    struct rr_input input;

    if (!parse_options(call, &subject, regrsa_public_key_type(key->public_key)))
        return RR_EXIT_USAGE;
    if (!rr_output_check(call, key->path) || !rr_input_open(&input, call->operand))
        return RR_EXIT_FAILURE;
    bool done = rr_named_key_load(key, call->config) && read_subject(call, &subject, &input) &&
                rr_check(rr_curve_sign(key->loaded, &signature, subject.bytes, subject.size),
                         "cannot sign with \"%s\"", key->path) &&
                rr_output_write(call, signature.bytes, signature.size, RR_PUBLIC);
    free(subject.bytes);
    rr_input_close(&input);
    return rr_exit_status(done);
}

static bool is_well_formed(const struct rr_contents *signature, bool is_ecdsa)
{
    const uint8_t *end = signature->data;
    ECDSA_SIG *pair = is_ecdsa ? d2i_ECDSA_SIG(NULL, &end, (long)signature->size) : NULL;
    const bool is_der = pair && end == signature->data + signature->size;

    ECDSA_SIG_free(pair);
    return is_ecdsa ? is_der : signature->size == REGRSA_ED25519_SIGNATURE_SIZE;
}

static bool report_verdict(const struct rr_call *call, const EVP_PKEY *key, regrsa_hash hash,
                           const struct rr_contents *signature, bool valid)
{
    const char *algorithm = hash ? "ECDSA, " : "Ed25519";
    const char *hash_name = regrsa_hash_name(hash);

    if (rr_option(call, "json")) {
        if (!rr_json_print(json_pack("{s:b, s:s, s:i, s:n, s:s?}", "valid", valid, "type",
                                     regrsa_key_type_name(rr_curve_type_of(key)), "bits",
                                     EVP_PKEY_get_bits(key), "padding", "hash", hash_name)))
            return false;
    } else if (valid) {
        printf("the signature is valid (%s%s)\n", algorithm, hash ? hash_name : "");
    }
    if (!valid && !is_well_formed(signature, hash))
        return rr_refuse("give one signature by this key, in binary rather than base64 or hex",
                         "the signature is not valid: it %s",
                         hash ? "is not ECDSA's DER" : "does not have Ed25519's 64 bytes");
    return valid ||
           rr_refuse(hash ? "if the file and the key are right, give the --hash that sign had"
                          : NULL,
                     "the signature is not valid (%s%s)", algorithm, hash ? hash_name : "");
}

enum rr_exit rr_verify_with_curve(const struct rr_call *call, EVP_PKEY *key)
{
    struct rr_contents signature = {0};
    struct subject subject;
    struct rr_input input;

    if (!parse_options(call, &subject, rr_curve_type_of(key)))
        return RR_EXIT_USAGE;
    bool done = rr_read_contents(&signature, rr_option(call, "signature"), REGRSA_MAX_KEY_SIZE) &&
                rr_input_open(&input, call->operand);
    if (done) {
        done = read_subject(call, &subject, &input) &&
               report_verdict(call, key, subject.hash, &signature,
                              rr_curve_verifies(key, signature.data, signature.size, subject.bytes,
                                                subject.size));
        rr_input_close(&input);
    }
    free(subject.bytes);
    rr_contents_free(&signature);
    return rr_exit_status(done);
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Verifying needs no secret, so libcrypto does it. */
#include "cli/arguments.h"
#include "cli/ec/commands.h"
#include "cli/ec/signature.h"
#include "cli/io/digest.h"
#include "cli/io/json.h"
#include "cli/io/public_key.h"
#include "cli/io/report.h"
#include "cli/rsa/new_key.h"
#include "cli/rsa/scheme.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

#define CANNOT_VERIFY "cannot verify with \"%s\": "

struct verification {
    const char *key_path;
    EVP_PKEY *key;
    EVP_PKEY_CTX *verifier;
    regrsa_scheme scheme;
    int min_salt;
    struct rr_contents signature;
    uint8_t digest[RR_DIGEST_ROOM];
};

/* libcrypto leaves out a hash that is RFC 8017's default. */
static regrsa_hash pss_hash(const EVP_PKEY *key, const char *parameter)
{
    regrsa_hash hash = REGRSA_HASH_SHA1;
    char name[64];

    if (EVP_PKEY_get_utf8_string_param(key, parameter, name, sizeof name, NULL) &&
        regrsa_hash_from_name(&hash, name) != REGRSA_OK)
        return REGRSA_HASH_SHA1; /* which the key's verifier then refuses */
    return hash;
}

static void take_defaults_from_key(struct verification *job)
{
    job->scheme = RR_DEFAULT_SCHEME;
    if (!EVP_PKEY_is_a(job->key, "RSA-PSS"))
        return;
    job->scheme.padding = REGRSA_PADDING_PSS;
    if (EVP_PKEY_get_int_param(job->key, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &job->min_salt)) {
        job->scheme.hash = pss_hash(job->key, OSSL_PKEY_PARAM_RSA_DIGEST);
        job->scheme.mgf1_hash = pss_hash(job->key, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST);
    }
}

static const EVP_MD *algorithm_of(regrsa_hash hash)
{
    return EVP_get_digestbyname(regrsa_hash_name(hash));
}

static bool start_verifier(struct verification *job)
{
    const regrsa_scheme *scheme = &job->scheme;
    bool is_pss = scheme->padding == REGRSA_PADDING_PSS;
    regrsa_hash mgf1_hash = scheme->mgf1_hash ? scheme->mgf1_hash : scheme->hash;
    EVP_PKEY_CTX *verifier = job->verifier = EVP_PKEY_CTX_new(job->key, NULL);

    if (verifier && EVP_PKEY_verify_init(verifier) > 0 &&
        EVP_PKEY_CTX_set_rsa_padding(verifier, is_pss ? RSA_PKCS1_PSS_PADDING : RSA_PKCS1_PADDING) >
            0 &&
        EVP_PKEY_CTX_set_signature_md(verifier, algorithm_of(scheme->hash)) > 0 &&
        (!is_pss || EVP_PKEY_CTX_set_rsa_mgf1_md(verifier, algorithm_of(mgf1_hash)) > 0))
        return true;
    if (EVP_PKEY_is_a(job->key, "RSA-PSS"))
        return rr_refuse("leave out --padding, --hash and --mgf1, to use the key's own",
                         CANNOT_VERIFY
                         "it is an RSA-PSS key, whose restrictions forbid this scheme",
                         job->key_path);
    return rr_refuse(NULL, CANNOT_VERIFY "libcrypto refuses this key with %s", job->key_path,
                     regrsa_hash_name(scheme->hash));
}

static bool matches(const struct verification *job)
{
    return EVP_PKEY_verify(job->verifier, job->signature.data, job->signature.size, job->digest,
                           regrsa_hash_size(job->scheme.hash)) == 1;
}

static bool matches_with_salt(const struct verification *job, int length)
{
    return EVP_PKEY_CTX_set_rsa_pss_saltlen(job->verifier, length) > 0 && matches(job);
}

static bool is_valid(const struct rr_call *call, const struct verification *job)
{
    int salt = job->scheme.salt_len;

    if (job->scheme.padding != REGRSA_PADDING_PSS)
        return matches(job);
    if (rr_option(call, "salt-length") && salt == REGRSA_SALT_DIGEST)
        return matches_with_salt(job, RSA_PSS_SALTLEN_DIGEST);
    if (rr_option(call, "salt-length"))
        return matches_with_salt(job, salt == REGRSA_SALT_MAX ? RSA_PSS_SALTLEN_MAX : salt);

    /* libcrypto will not find the length itself for a key that sets a minimum. */
    for (salt = job->min_salt; salt < EVP_PKEY_get_size(job->key); salt++)
        if (matches_with_salt(job, salt))
            return true;
    return false;
}

static bool report(const struct rr_call *call, const struct verification *job)
{
    const char *padding = job->scheme.padding == REGRSA_PADDING_PSS ? "pss" : "pkcs1";
    const char *hash = regrsa_hash_name(job->scheme.hash);
    int size = EVP_PKEY_get_size(job->key);
    bool has_right_length = job->signature.size == (size_t)size;
    bool valid = has_right_length && is_valid(call, job);

    if (rr_option(call, "json")) {
        if (!rr_json_print(json_pack("{s:b, s:s, s:i, s:s, s:s}", "valid", valid, "type", "rsa",
                                     "bits", EVP_PKEY_get_bits(job->key), "padding", padding,
                                     "hash", hash)))
            return false;
    } else if (valid) {
        printf("the signature is valid (%s padding, %s)\n", padding, hash);
    }
    if (valid)
        rr_warn_if_rsa_is_weak((unsigned int)EVP_PKEY_get_bits(job->key));
    if (!has_right_length)
        return rr_refuse("give one signature by this key, in binary rather than base64 or hex",
                         "the signature is not valid: it does not have the key's %d bytes", size);
    return valid || rr_refuse("if the file and the key are right, give the options that sign had",
                              "the signature is not valid (%s padding, %s)", padding, hash);
}

static enum rr_exit verify(const struct rr_call *call, struct verification *job)
{
    struct rr_input input;

    if (rr_curve_type_of(job->key) != REGRSA_KEY_RSA)
        return rr_verify_with_curve(call, job->key);
    take_defaults_from_key(job);
    if (!rr_parse_scheme(call, &job->scheme))
        return RR_EXIT_USAGE;
    if (!start_verifier(job) ||
        !rr_read_contents(&job->signature, rr_option(call, "signature"),
                          (size_t)EVP_PKEY_get_size(job->key)) ||
        !rr_input_open(&input, call->operand))
        return RR_EXIT_FAILURE;
    bool done = rr_digest_input(call, job->digest, &input, job->scheme.hash) && report(call, job);
    rr_input_close(&input);
    return rr_exit_status(done);
}

static enum rr_exit run(const struct rr_call *call)
{
    struct verification job = {.key_path = rr_option(call, "key")};

    if (!rr_check_scheme_options(call) || !rr_reserve_input(call, job.key_path) ||
        !rr_reserve_input(call, rr_option(call, "signature")) ||
        !rr_reserve_input(call, call->operand))
        return RR_EXIT_USAGE;
    job.key = rr_read_public_key(job.key_path);
    enum rr_exit status = job.key ? verify(call, &job) : RR_EXIT_FAILURE;
    rr_contents_free(&job.signature);
    EVP_PKEY_CTX_free(job.verifier);
    EVP_PKEY_free(job.key);
    return status;
}

const struct rr_command rr_command_verify = {
    .name = "verify",
    .summary = "check a signature",
    .usage = "-k KEY -s SIGNATURE [OPTION]... [FILE]",
    .description =
        "Check a binary signature of FILE, or of standard input. The exit status is 0\n"
        "only if it is valid. Needs no vault and no passphrase. Of a certificate only\n"
        "the key is used: its dates, purposes and issuer are not checked. Of a chain, in\n"
        "any order, that is the key of the certificate that has issued no other.\n",
    .example = "regrsa verify -k release.crt -s app.sig app.tar",
    .operand = "FILE",
    .operand_is_optional = true,
    .key_may_be_public = true,
    .options =
        (const struct rr_option[]){
            {.name = "key",
             .letter = 'k',
             .value = "KEY",
             .help = "a sealed key's file or name, a public key or a\ncertificate",
             .required = true},
            {.name = "signature",
             .letter = 's',
             .value = "SIGNATURE",
             .help = "the file that holds the signature",
             .required = true},
            RR_OPTIONS_OF_SCHEME("PSS: a number of bytes, digest or max; by default\n"
                                 "any that the key allows"),
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};

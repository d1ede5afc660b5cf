/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/ec/commands.h"
#include "cli/ec/signature.h"
#include "cli/io/json.h"
#include "cli/io/key.h"
#include "cli/io/report.h"
#include "cli/rsa/new_key.h"
#include "cli/rsa/scheme.h"
#include "lib/private/key_type.h"
#include "stopwatch.h"
#include "throwaway.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SECONDS = 3, MAX_SECONDS = 86400, ROUNDS = 15 };

static const uint8_t digest[64] = {1, 2, 3};

struct measurement {
    regrsa_key_type type;
    unsigned int bits, threads;
    double seconds;
    struct rr_timing regrsa, openssl; /* OpenSSL's count is 0 if it took no part */
    double ratio;
};

/* RSA signs with PKCS#1 v1.5 over SHA-256, unless the key forbids that. */
static regrsa_status sign_once(const regrsa_key *key)
{
    const regrsa_public_key *public_key = regrsa_key_public(key);
    struct rr_signature signature;

    if (regrsa_public_key_type(public_key) != REGRSA_KEY_RSA)
        return rr_curve_sign(key, &signature, digest, SHA256_DIGEST_LENGTH);

    const regrsa_scheme scheme = rr_default_scheme(public_key);
    return regrsa_sign(key, signature.bytes, sizeof signature.bytes, digest,
                       regrsa_hash_size(scheme.hash), &scheme);
}

static bool sign_sealed(void *subject, unsigned int thread)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    regrsa_status status = sign_once(subject);

    (void)thread;
    return status == REGRSA_OK ||
           (!atomic_flag_test_and_set(&reported) && rr_check(status, "cannot sign"));
}

/* One of the two is set: Ed25519 signs only a whole message. */
struct signer {
    EVP_PKEY_CTX *of_digest;
    EVP_MD_CTX *of_message;
};

static bool sign_clear(void *subject, unsigned int thread)
{
    const struct signer *signer = (struct signer *)subject + thread;
    uint8_t signature[REGRSA_MAX_KEY_SIZE];
    size_t size = sizeof signature;

    if (signer->of_digest
            ? EVP_PKEY_sign(signer->of_digest, signature, &size, digest, SHA256_DIGEST_LENGTH) > 0
            : EVP_DigestSignInit(signer->of_message, NULL, NULL, NULL, NULL) > 0 &&
                  EVP_DigestSign(signer->of_message, signature, &size, digest,
                                 SHA256_DIGEST_LENGTH) > 0)
        return true;
    return rr_refuse(NULL, "OpenSSL could not sign");
}

static bool make_signer(struct signer *signer, EVP_PKEY *key)
{
    if (EVP_PKEY_is_a(key, "ED25519")) {
        signer->of_message = EVP_MD_CTX_new();
        return signer->of_message &&
               EVP_DigestSignInit(signer->of_message, NULL, NULL, NULL, key) > 0;
    }
    signer->of_digest = EVP_PKEY_CTX_new(key, NULL);
    return signer->of_digest && EVP_PKEY_sign_init(signer->of_digest) > 0 &&
           EVP_PKEY_CTX_set_signature_md(signer->of_digest, EVP_sha256()) > 0;
}

/* Each thread gets a copy of the key, or they would queue for its blinding values. */
static bool make_signers(struct signer *signers, unsigned int count, EVP_PKEY *key)
{
    for (unsigned int i = 0; i < count; i++) {
        EVP_PKEY *copy = EVP_PKEY_dup(key);
        const bool made = copy && make_signer(&signers[i], copy);

        EVP_PKEY_free(copy);
        if (!made)
            return rr_refuse(NULL, "OpenSSL could not prepare to sign");
        /* The first signature computes what OpenSSL caches. */
        if (!sign_clear(signers, i))
            return false;
    }
    return true;
}

static double rate(struct rr_timing timing)
{
    return (double)timing.count / timing.seconds;
}

static void add(struct rr_timing *total, struct rr_timing part)
{
    total->count += part.count;
    total->seconds += part.seconds;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Taking turns, and then the median ratio, cancels most of the machine's other load. */
static bool take_turns(struct measurement *m, const struct rr_job *ours,
                       const struct rr_job *theirs)
{
    double turn = m->seconds / (2 * ROUNDS), ratios[ROUNDS];

    for (size_t i = 0; i < ROUNDS; i++) {
        struct rr_timing regrsa, openssl;

        if (!rr_time_job(&regrsa, ours, m->threads, turn) ||
            !rr_time_job(&openssl, theirs, m->threads, turn))
            return false;
        add(&m->regrsa, regrsa);
        add(&m->openssl, openssl);
        ratios[i] = rate(regrsa) / rate(openssl);
    }
    qsort(ratios, ROUNDS, sizeof *ratios, compare_numbers);
    m->ratio = ratios[ROUNDS / 2];
    return true;
}

static void describe_key(struct measurement *m, const regrsa_public_key *key)
{
    m->type = regrsa_public_key_type(key);
    m->bits = regrsa_public_key_bits(key);
}

static bool compare_with_openssl(struct measurement *m, regrsa_config *config)
{
    struct signer signers[RR_MAX_THREADS] = {0};
    regrsa_key *sealed;
    EVP_PKEY *clear;
    bool measured =
        rr_throwaway_key(&clear, &sealed, config, m->type, m->bits) &&
        make_signers(signers, m->threads, clear) &&
        take_turns(m, &(struct rr_job){sign_sealed, sealed}, &(struct rr_job){sign_clear, signers});

    if (measured)
        describe_key(m, regrsa_key_public(sealed));
    for (unsigned int i = 0; i < m->threads; i++) {
        EVP_PKEY_CTX_free(signers[i].of_digest);
        EVP_MD_CTX_free(signers[i].of_message);
    }
    EVP_PKEY_free(clear);
    regrsa_key_free(sealed);
    return measured;
}

static bool measure_key(struct measurement *m, const regrsa_config *config, const char *path)
{
    struct rr_named_key key;
    bool measured =
        rr_named_key_read(&key, path) && rr_named_key_load(&key, config) &&
        rr_time_job(&m->regrsa, &(struct rr_job){sign_sealed, key.loaded}, m->threads, m->seconds);

    if (measured)
        describe_key(m, key.public_key);
    rr_named_key_free(&key);
    return measured;
}

static void print_plain(const struct measurement *m, const char *backend, const char *engine)
{
    printf("%s", regrsa_key_type_title(m->type));
    if (m->type == REGRSA_KEY_RSA)
        printf("-%u", m->bits);
    printf(" signatures, %u thread%s\n", m->threads, m->threads == 1 ? "" : "s");
    printf("regrsa  %10.1f/s  %s backend, %s engine\n", rate(m->regrsa), backend, engine);
    if (m->openssl.count == 0)
        return;
    printf("OpenSSL %10.1f/s  version %s\n", rate(m->openssl),
           OpenSSL_version(OPENSSL_VERSION_STRING));
    printf("ratio   %10.2f    median of %d interleaved pairs\n", m->ratio, ROUNDS);
}

static bool print_json(const struct measurement *m, const char *backend, const char *engine)
{
    bool compared = m->openssl.count > 0;

    return rr_json_print(
        json_pack("{s:s, s:s, s:s, s:i, s:i, s:f, s:I, s:f, s:s*, s:o*, s:o*}", "backend", backend,
                  "engine", engine, "type", regrsa_key_type_name(m->type), "bits", (int)m->bits,
                  "threads", (int)m->threads, "seconds", m->regrsa.seconds, "signatures",
                  (json_int_t)m->regrsa.count, "signatures_per_second", rate(m->regrsa),
                  "openssl_version", compared ? OpenSSL_version(OPENSSL_VERSION_STRING) : NULL,
                  "openssl_signatures_per_second", compared ? json_real(rate(m->openssl)) : NULL,
                  "ratio", compared ? json_real(m->ratio) : NULL));
}

static bool parse_seconds(const struct rr_call *call, double *seconds)
{
    const char *text = rr_option(call, "seconds");
    char *end;

    if (!text)
        return true;
    *seconds = strtod(text, &end);
    return (!*end && *seconds > 0 && *seconds <= MAX_SECONDS) ||
           rr_refuse_usage(call, "--seconds must be above 0 and at most %d, not \"%s\"",
                           MAX_SECONDS, text);
}

static bool parse_subject(const struct rr_call *call, const char *key_path, struct measurement *m)
{
    const char *backend = regrsa_config_get(call->config, REGRSA_SETTING_BACKEND);

    if (key_path && (rr_option(call, "bits") || rr_option(call, "type")))
        return rr_refuse_usage(call, "--%s is for the throwaway key, so it cannot go with -k",
                               rr_option(call, "bits") ? "bits" : "type");
    if (key_path)
        return rr_reserve_input(call, key_path);
    if (strcmp(backend, "kernel") == 0 || strcmp(backend, "agent") == 0)
        return rr_refuse_usage(call, "the %s backend takes only keys of its vault; give -k",
                               backend);
    return rr_option_key_type(call, &m->type) && rr_option_bits(call, &m->bits);
}

static enum rr_exit run(const struct rr_call *call)
{
    struct measurement m = {.bits = RR_RSA_DEFAULT_BITS, .threads = 1, .seconds = DEFAULT_SECONDS};
    const char *key_path = rr_option(call, "key");
    regrsa_info info;

    if (!parse_subject(call, key_path, &m) || !parse_seconds(call, &m.seconds) ||
        !rr_option_number(call, "threads", &m.threads, 1, RR_MAX_THREADS))
        return RR_EXIT_USAGE;
    if (!(key_path ? measure_key(&m, call->config, key_path)
                   : compare_with_openssl(&m, call->config)) ||
        !rr_check(regrsa_backend_info(call->config, &info, sizeof info), "cannot get the status"))
        return RR_EXIT_FAILURE;

    const char *backend = regrsa_backend_name(info.backend);
    if (rr_option(call, "json"))
        return rr_exit_status(print_json(&m, backend, info.engine));
    print_plain(&m, backend, info.engine);
    return RR_EXIT_OK;
}

const struct rr_command rr_command_speed = {
    .name = "speed",
    .summary = "measure signatures per second",
    .usage = "[-k SEALED | --type TYPE | --bits N] [OPTION]...",
    .description =
        "With -k, sign with that key and nothing else. Without it, make a throwaway key\n"
        "and let the process backend and OpenSSL take turns with it; that needs no\n"
        "vault.\n",
    .example = "regrsa speed --bits 3072 --threads 4",
    .options =
        (const struct rr_option[]){
            {.name = "key", .letter = 'k', .value = "SEALED", .help = "the sealed key"},
            {.name = "type",
             .value = "TYPE",
             .help = "the throwaway key's type: rsa (default), p256,\np384 or ed25519"},
            {.name = "bits", .value = "N", .help = "for rsa: its size, 1024 to 4096; default 2048"},
            {.name = "seconds", .value = "S", .help = "how long to run in all; default 3"},
            {.name = "threads", .value = "T", .help = "threads that sign, 1 to 1024; default 1"},
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * usage: rates PAIRS CLEAR_KEY SEALED_KEY PROCESS_CONF AGENT_CONF
 *
 * Times signatures with one key on a curve, in interleaved turns. Each line names a comparison,
 * and gives one pair's two rates: the sealed key's through the provider, and the other side's.
 */
#include <err.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <sodium.h>
#include <stdbool.h>
#include <time.h>

enum { MAX_SIGNATURE = 128, BATCH = 8 };
static const double turn_seconds = 0.01;
static const uint8_t input[32] = {1, 2, 3};

struct signer {
    size_t (*sign)(const struct signer *signer, uint8_t signature[MAX_SIGNATURE]);
    OSSL_LIB_CTX *library;
    EVP_PKEY *key;
    EVP_PKEY_CTX *of_digest;
    EVP_MD_CTX *of_message;
    uint8_t sodium_key[crypto_sign_SECRETKEYBYTES];
};

static void require(bool succeeded)
{
    if (!succeeded) {
        ERR_print_errors_fp(stderr);
        errx(1, "a call to OpenSSL failed");
    }
}

/* With a context that was set up once, as in "openssl speed". */
static size_t sign_again(const struct signer *signer, uint8_t signature[MAX_SIGNATURE])
{
    size_t size = MAX_SIGNATURE;

    require(signer->of_digest
                ? EVP_PKEY_sign(signer->of_digest, signature, &size, input, sizeof(input)) > 0
                : EVP_DigestSignInit(signer->of_message, NULL, NULL, NULL, NULL) > 0 &&
                      EVP_DigestSign(signer->of_message, signature, &size, input, sizeof(input)) >
                          0);
    return size;
}

/* With a new context, as in a TLS server. */
static size_t sign_afresh(const struct signer *signer, uint8_t signature[MAX_SIGNATURE])
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t size = MAX_SIGNATURE;

    require(EVP_DigestSignInit_ex(context, NULL, signer->of_digest ? "SHA256" : NULL,
                                  signer->library, NULL, signer->key, NULL) > 0 &&
            EVP_DigestSign(context, signature, &size, input, sizeof(input)) > 0);
    EVP_MD_CTX_free(context);
    return size;
}

static size_t sign_with_sodium(const struct signer *signer, uint8_t signature[MAX_SIGNATURE])
{
    crypto_sign_detached(signature, NULL, input, sizeof(input), signer->sodium_key);
    return crypto_sign_BYTES;
}

static struct signer load(const char *path, const char *configuration)
{
    struct signer signer = {.sign = sign_again, .library = OSSL_LIB_CTX_new()};
    BIO *file = BIO_new_file(path, "r");

    require(file && (!configuration || OSSL_LIB_CTX_load_config(signer.library, configuration)));
    signer.key = PEM_read_bio_PrivateKey_ex(file, NULL, NULL, NULL, signer.library, NULL);
    BIO_free(file);
    require(signer.key);
    if (EVP_PKEY_is_a(signer.key, "EC")) {
        signer.of_digest = EVP_PKEY_CTX_new_from_pkey(signer.library, signer.key, NULL);
        require(EVP_PKEY_sign_init(signer.of_digest) > 0);
    } else {
        signer.of_message = EVP_MD_CTX_new();
        require(EVP_DigestSignInit_ex(signer.of_message, NULL, NULL, signer.library, NULL,
                                      signer.key, NULL) > 0);
    }
    return signer;
}

static struct signer afresh(struct signer signer)
{
    signer.sign = sign_afresh;
    return signer;
}

static struct signer with_sodium(struct signer signer)
{
    uint8_t seed[crypto_sign_SEEDBYTES], public_key[crypto_sign_PUBLICKEYBYTES];

    require(sodium_init() >= 0 &&
            EVP_PKEY_get_raw_private_key(signer.key, seed, &(size_t){sizeof(seed)}));
    crypto_sign_seed_keypair(public_key, signer.sodium_key, seed);
    signer.sign = sign_with_sodium;
    return signer;
}

static void check_signature(const struct signer *signer, const struct signer *reference)
{
    uint8_t signature[MAX_SIGNATURE];
    const size_t size = signer->sign(signer, signature);
    EVP_MD_CTX *of_message = EVP_MD_CTX_new();
    EVP_PKEY_CTX *of_digest = EVP_PKEY_CTX_new_from_pkey(reference->library, reference->key, NULL);

    if (signer->of_digest && signer->sign == sign_again)
        require(EVP_PKEY_verify_init(of_digest) > 0 &&
                EVP_PKEY_verify(of_digest, signature, size, input, sizeof(input)) == 1);
    else
        require(EVP_DigestVerifyInit_ex(of_message, NULL, NULL, reference->library, NULL,
                                        reference->key, NULL) > 0 &&
                EVP_DigestVerify(of_message, signature, size, input, sizeof(input)) == 1);
    EVP_PKEY_CTX_free(of_digest);
    EVP_MD_CTX_free(of_message);
}

static double now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double rate(const struct signer *signer, clockid_t clock)
{
    uint8_t signature[MAX_SIGNATURE];
    const double start = now(clock);
    double seconds;
    int count = 0;

    do {
        for (int i = 0; i < BATCH; i++, count++)
            signer->sign(signer, signature);
        seconds = now(clock) - start;
    } while (seconds < turn_seconds);
    return count / seconds;
}

static void compare(const char *name, long pairs, clockid_t clock, struct signer ours,
                    struct signer theirs)
{
    check_signature(&ours, &theirs);
    check_signature(&theirs, &theirs);
    while (pairs-- > 0) {
        const double first = rate(&ours, clock);

        printf("%s %.1f %.1f\n", name, first, rate(&theirs, clock));
    }
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: rates PAIRS CLEAR_KEY SEALED_KEY PROCESS_CONF AGENT_CONF");

    const long pairs = strtol(argv[1], NULL, 10);
    const struct signer clear = load(argv[2], NULL), sealed = load(argv[3], argv[4]);

    puts(OpenSSL_version(OPENSSL_VERSION));
    compare("reused", pairs, CLOCK_THREAD_CPUTIME_ID, sealed, clear);
    compare("afresh", pairs, CLOCK_THREAD_CPUTIME_ID, afresh(sealed), afresh(clear));
    if (clear.of_message)
        compare("libsodium", pairs, CLOCK_THREAD_CPUTIME_ID, sealed, with_sodium(clear));
    compare("agent", pairs, CLOCK_MONOTONIC, load(argv[3], argv[5]), clear);
    return 0;
}

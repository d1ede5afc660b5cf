// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Exits as many programs do: with a key and a half-used context that it never frees. */
#include <openssl/err.h>
#include <openssl/pem.h>

static EVP_PKEY *key;
static EVP_MD_CTX *signing;

int main(int argc, char **argv)
{
    BIO *file = argc == 2 ? BIO_new_file(argv[1], "r") : NULL;
    unsigned char signature[512];
    size_t length = sizeof(signature);

    key = file ? PEM_read_bio_PrivateKey(file, NULL, NULL, NULL) : NULL;
    BIO_free(file);
    signing = EVP_MD_CTX_new();
    if (key && EVP_DigestSignInit(signing, NULL, NULL, NULL, key) > 0 &&
        EVP_DigestSignFinal(signing, signature, &length) > 0)
        return 0;
    ERR_print_errors_fp(stderr);
    return 1;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * usage: signer regrsa|openssl PROGRESS_FILE KEY...
 *
 * Uses each key in turn until it is killed, and waits while the device is locked. Reads KEY.sealed
 * or KEY.pem, and requires that KEY.input gives KEY.output. PROGRESS_FILE grows by a byte for each
 * right answer.
 */
#include <err.h>
#include <limits.h>
#include <openssl/pem.h>
#include <regrsa.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_KEYS = 8, LOCKED_WAIT_MICROSECONDS = 50000 };

struct job {
    regrsa_key *sealed;
    EVP_PKEY_CTX *clear;
    size_t size;
    uint8_t input[REGRSA_MAX_KEY_SIZE], output[REGRSA_MAX_KEY_SIZE];
};

static const char *path_of(const char *name, const char *suffix)
{
    static char path[PATH_MAX];

    (void)snprintf(path, sizeof(path), "%s%s", name, suffix);
    return path;
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);

    if (!file)
        err(1, "%s", path);
    return file;
}

static size_t read_number(uint8_t number[REGRSA_MAX_KEY_SIZE], const char *path)
{
    FILE *file = open_file(path, "rb");
    const size_t size = fread(number, 1, REGRSA_MAX_KEY_SIZE, file);

    (void)fclose(file);
    return size;
}

static void check(regrsa_status status)
{
    if (status != REGRSA_OK)
        errx(1, "%s", regrsa_error_detail());
}

static void load_sealed(struct job *job, const char *name)
{
    regrsa_vault *vault;

    check(regrsa_vault_open(&vault, NULL));
    check(regrsa_key_load_file(vault, &job->sealed, path_of(name, ".sealed")));
    regrsa_vault_close(vault);
}

static void load_clear(struct job *job, const char *name)
{
    FILE *file = open_file(path_of(name, ".pem"), "r");

    job->clear = EVP_PKEY_CTX_new(PEM_read_PrivateKey(file, NULL, NULL, NULL), NULL);
    if (!job->clear || EVP_PKEY_sign_init(job->clear) <= 0 ||
        EVP_PKEY_CTX_set_rsa_padding(job->clear, RSA_NO_PADDING) <= 0)
        errx(1, "OpenSSL cannot use %s", name);
    (void)fclose(file);
}

static void sign(const struct job *job, uint8_t result[REGRSA_MAX_KEY_SIZE])
{
    size_t size = job->size;
    regrsa_status status;

    if (job->clear) {
        if (EVP_PKEY_sign(job->clear, result, &size, job->input, job->size) <= 0)
            errx(1, "OpenSSL cannot sign");
        return;
    }
    do {
        /* Only implicit rejection brings SHA-256(d) into the registers. */
        status =
            regrsa_decrypt_pkcs1(job->sealed, result, job->size, &size, job->input, job->size, 0);
        if (status == REGRSA_OK)
            status = regrsa_private_raw(job->sealed, result, job->size, job->input, job->size);
    } while (status == REGRSA_ERR_LOCKED && usleep(LOCKED_WAIT_MICROSECONDS) == 0);
    check(status);
}

int main(int argc, char **argv)
{
    static struct job jobs[MAX_KEYS];
    const int count = argc - 3;

    if (count < 1 || count > MAX_KEYS)
        errx(2, "usage: signer regrsa|openssl PROGRESS_FILE KEY...");

    FILE *progress = open_file(argv[2], "w");

    for (int i = 0; i < count; i++) {
        const char *name = argv[3 + i];

        (strcmp(argv[1], "openssl") == 0 ? load_clear : load_sealed)(&jobs[i], name);
        jobs[i].size = read_number(jobs[i].input, path_of(name, ".input"));
        read_number(jobs[i].output, path_of(name, ".output"));
    }
    for (int i = 0;; i = (i + 1) % count) {
        uint8_t result[REGRSA_MAX_KEY_SIZE];

        sign(&jobs[i], result);
        if (memcmp(result, jobs[i].output, jobs[i].size) != 0)
            errx(1, "a wrong signature");
        if (fputc('.', progress) == EOF || fflush(progress) != 0)
            err(1, "%s", argv[2]);
    }
}

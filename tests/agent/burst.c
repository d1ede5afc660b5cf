// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * usage: burst KEY processes|threads COUNT
 *
 * They all sign at the same moment, and stay until all have. Prints how many failed or got another
 * signature than the first, and how many descriptors they added to this process.
 */
#include <regrsa.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static regrsa_key *key;
static uint8_t expected[REGRSA_MAX_KEY_SIZE];
static struct {
    pthread_barrier_t barrier;
    atomic_int failures;
} * shared;

static regrsa_status sign(uint8_t signature[REGRSA_MAX_KEY_SIZE])
{
    static const uint8_t digest[32];

    return regrsa_sign_pkcs1(key, signature, REGRSA_MAX_KEY_SIZE, digest, sizeof(digest),
                             REGRSA_HASH_SHA256);
}

static void *work(void *unused)
{
    uint8_t signature[REGRSA_MAX_KEY_SIZE] = {0};

    pthread_barrier_wait(&shared->barrier);
    if ((sign(signature) != REGRSA_OK || memcmp(signature, expected, sizeof(expected)) != 0) &&
        shared->failures++ == 0)
        fprintf(stderr, "%s\n", regrsa_error_detail());
    pthread_barrier_wait(&shared->barrier);
    return unused;
}

static void start_worker(const char *kind)
{
    pthread_attr_t attributes;
    pthread_t thread;

    if (strcmp(kind, "threads") == 0) {
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 128 << 10);
        if (pthread_create(&thread, &attributes, work, NULL) != 0)
            abort();
        return;
    }

    const pid_t pid = fork();
    if (pid < 0)
        abort();
    if (pid == 0) {
        alarm(600); /* it must not outlive a parent that was killed by long */
        work(NULL);
        _exit(0);
    }
}

static int count_descriptors(void)
{
    int count = 0;

    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

int main(int argc, char **argv)
{
    const long count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    pthread_barrierattr_t attributes;
    regrsa_vault *vault;

    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count < 1 || shared == MAP_FAILED || regrsa_vault_open(&vault, NULL) != REGRSA_OK ||
        regrsa_key_load_file(vault, &key, argv[1]) != REGRSA_OK || sign(expected) != REGRSA_OK) {
        fprintf(stderr, "%s\n", regrsa_error_detail());
        return 2;
    }
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &attributes, (unsigned int)count + 1);

    const int before = count_descriptors();
    for (long i = 0; i < count; i++)
        start_worker(argv[2]);
    pthread_barrier_wait(&shared->barrier);
    pthread_barrier_wait(&shared->barrier);
    while (wait(NULL) > 0)
        continue;
    printf("%d %d\n", shared->failures, count_descriptors() - before);
    return 0;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * "signer MODULE STEP..." takes the steps in order, and prints each one's name and result.
 *
 *   login=FILE  find=LABEL  sign  logout  run=COMMAND
 *   threads=LABEL  finds the key and signs, in several threads at once
 *   forks=COUNT    signs in children that are forked while another thread signs
 *   sessions=COUNT opens that many, and also prints the microseconds of CPU time that it took
 *   id=LABEL       finds the key, and prints the same for finding it 1,000 times more by its ID
 *   flags    also prints the token's flags
 *   print    also prints the latest signature
 *   list     also prints the number of objects
 *   memory   also prints the most KiB that the process has had
 *   loop     signs until its standard input ends
 */
#include "client.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 10, SEARCHES = 1000, PATIENCE_SECONDS = 120 };

static struct client client;
static const char *label;

/* With no stdio buffer, so that a copy of the PIN in memory can only be the module's. */
static CK_RV log_in(const char *path)
{
    CK_UTF8CHAR pin[256];
    const int file = open(path, O_RDONLY);
    const ssize_t line = read(file, pin, sizeof(pin));
    const CK_RV result =
        line > 0 ? client.p11->C_Login(client.session, CKU_USER, pin, line - 1) : CKR_ARGUMENTS_BAD;

    explicit_bzero(pin, sizeof(pin));
    close(file);
    return result;
}

static CK_RV find(const char *wanted)
{
    return client_find_key(&client, wanted);
}

static CK_RV run(const char *command)
{
    // NOLINTNEXTLINE(cert-env33-c): running the caller's command is this step's purpose
    return system(command) == 0 ? CKR_OK : CKR_GENERAL_ERROR;
}

static CK_RV sign(void)
{
    return client_sign(&client);
}

static CK_RV log_out(void)
{
    return client.p11->C_Logout(client.session);
}

static CK_RV print_flags(void)
{
    CK_TOKEN_INFO info = {0};
    const CK_RV result = client.p11->C_GetTokenInfo(client.slot, &info);

    printf("token_flags %#lx\n", info.flags);
    return result;
}

static CK_RV print_signature(void)
{
    printf("signature 0x");
    for (size_t i = 0; i < client.signature_len; i++)
        printf("%02x", client.signature[i]);
    printf("\n");
    return CKR_OK;
}

static CK_RV list(void)
{
    CK_RV result = client.p11->C_FindObjectsInit(client.session, NULL, 0);
    CK_ULONG total = 0;

    for (CK_ULONG count = 1; result == CKR_OK && count > 0; total += count)
        result = client.p11->C_FindObjects(client.session, (CK_OBJECT_HANDLE[64]){0}, 64, &count);
    printf("objects %lu\n", total);
    return result == CKR_OK ? client.p11->C_FindObjectsFinal(client.session) : result;
}

/* Not getrusage(), whose figure starts at the size of the parent. */
static CK_RV print_memory(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];

    if (!status)
        return CKR_GENERAL_ERROR;
    while (fgets(line, sizeof(line), status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            printf("peak_kib %lu\n", strtoul(line + strlen("VmHWM:"), NULL, 10));
    fclose(status);
    return CKR_OK;
}

static CK_RV open_sessions(const char *count)
{
    const clock_t start = clock();
    CK_RV result = CKR_OK;

    for (unsigned long left = strtoul(count, NULL, 10); left > 0 && result == CKR_OK; left--)
        result = client_open_session(&client);
    printf("microseconds %ld\n", clock() - start);
    return result;
}

static CK_RV find_again_by_id(const char *wanted)
{
    CK_OBJECT_CLASS class = CKO_PRIVATE_KEY;
    CK_BYTE id[512];
    CK_ATTRIBUTE same[] = {{CKA_ID, id, sizeof(id)}, {CKA_CLASS, &class, sizeof(class)}};
    CK_RV result = find(wanted);
    clock_t start = 0;

    result |= client.p11->C_GetAttributeValue(client.session, client.key, same, 1);
    for (int round = 0; round <= SEARCHES && result == CKR_OK; round++) {
        CK_ULONG count = 0;

        if (round == 1) /* the first reads the files */
            start = clock();
        result |= client.p11->C_FindObjectsInit(client.session, same, 2);
        result |= client.p11->C_FindObjects(client.session, &client.key, 1, &count);
        result |= client.p11->C_FindObjectsFinal(client.session);
        result |= count == 1 ? CKR_OK : CKR_KEY_NEEDED;
    }
    printf("microseconds %ld\n", clock() - start);
    return result;
}

static CK_RV loop(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    CK_RV result = CKR_OK;

    while (result == CKR_OK && poll(&input, 1, 0) == 0)
        result = sign();
    return result;
}

static void *sign_in_own_sessions(void *outcome)
{
    struct client own = client;
    CK_RV *result = outcome;

    for (int round = 0; round < ROUNDS && *result == CKR_OK; round++) {
        *result = client_open_session(&own);
        *result |= client_find_key(&own, label);
        *result |= own.p11->C_FindObjectsInit(own.session, NULL, 0);
        *result |= client_sign(&own);
        *result |= own.p11->C_CloseSession(own.session);
    }
    return NULL;
}

static CK_RV sign_in_threads(const char *wanted)
{
    pthread_t threads[THREADS];
    CK_RV results[THREADS] = {CKR_OK};
    CK_RV all = CKR_OK;

    label = wanted;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, sign_in_own_sessions, &results[i]) != 0)
            abort();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        all |= results[i];
    }
    return all;
}

static void *sign_until(void *stop)
{
    struct client own = client;

    while (!*(atomic_bool *)stop)
        client_sign(&own);
    return NULL;
}

/* The session that a child closes is the one that the parent's other thread was using. */
static CK_RV sign_in_children(const char *count)
{
    atomic_bool stop = false;
    pthread_t busy;
    int status = 0;

    if (pthread_create(&busy, NULL, sign_until, &stop) != 0)
        abort();
    for (unsigned long left = strtoul(count, NULL, 10); left > 0 && status == 0; left--) {
        if (fork() == 0) {
            alarm(PATIENCE_SECONDS);
            _exit(client.p11->C_CloseSession(client.session) || client_open_session(&client) ||
                  sign() || client.p11->C_Finalize(NULL));
        }
        if (wait(&status) < 0)
            status = -1;
    }
    stop = true;
    pthread_join(busy, NULL);
    return status == 0 ? CKR_OK : CKR_GENERAL_ERROR;
}

static CK_RV take(const char *name, const char *value)
{
    static const struct {
        const char *name;
        CK_RV (*plain)(void);
        CK_RV (*with_value)(const char *);
    } steps[] = {
        {"login", NULL, log_in},
        {"find", NULL, find},
        {"run", NULL, run},
        {"forks", NULL, sign_in_children},
        {"threads", NULL, sign_in_threads},
        {"sessions", NULL, open_sessions},
        {"id", NULL, find_again_by_id},
        {"sign", sign, NULL},
        {"logout", log_out, NULL},
        {"flags", print_flags, NULL},
        {"print", print_signature, NULL},
        {"list", list, NULL},
        {"memory", print_memory, NULL},
        {"loop", loop, NULL},
    };

    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
        if (strcmp(name, steps[i].name) == 0 && !value == !steps[i].with_value)
            return value ? steps[i].with_value(value) : steps[i].plain();
    return CKR_ARGUMENTS_BAD;
}

int main(int argc, char **argv)
{
    if (argc < 3 || client_open(&client, argv[1]) != CKR_OK)
        return 1;
    for (int i = 2; i < argc; i++) {
        char *value = argv[i];
        const char *name = strsep(&value, "=");

        printf("%s %#lx\n", name, take(name, value));
        fflush(stdout);
    }
    return client.p11->C_Finalize(NULL) != CKR_OK;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The process that test_process.py scans: it repeats one private operation under a stream of
 * signals until its standard input ends, and keeps the registers that recent signals saved.
 *
 * usage: signer (regrsa|openssl) KEY INPUT [no-memfd-secret|no-signal-mask]
 *        signer check-engine
 *
 * Prints the first result and whether memfd_secret is in use; at the end, its counts.
 */
#include <regrsa.h>

#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { EXIT_SKIP = 77, SIGNAL_PERIOD_US = 100, KEPT_FRAMES = 256, MAX_VECTOR_STATE_BYTES = 2688 };

static regrsa_key *sealed_key;
static EVP_PKEY_CTX *openssl_key;
static uint8_t input[REGRSA_MAX_KEY_SIZE];
static size_t size;
static atomic_bool operating, stopping;
static atomic_ulong signals;

/* On the stack, each signal's frame would overwrite the one before. */
struct {
    mcontext_t general;
    uint8_t vector[MAX_VECTOR_STATE_BYTES];
} kept_frames[KEPT_FRAMES];

static void keep_frame(int number, siginfo_t *info, void *context)
{
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
    const struct _fpx_sw_bytes *layout = (const struct _fpx_sw_bytes *)(saved->fpregs + 1) - 1;
    const size_t slot = signals++ % KEPT_FRAMES;

    (void)number;
    (void)info;
    if (!operating) /* opening a vault may take signals, and wipes their frames afterwards */
        return;
    kept_frames[slot].general = *saved;
    memcpy(kept_frames[slot].vector, saved->fpregs,
           layout->xstate_size < MAX_VECTOR_STATE_BYTES ? layout->xstate_size
                                                        : MAX_VECTOR_STATE_BYTES);
}

/* From now on the calling thread's system call does nothing, and gives this errno (0: success). */
static void disable_system_call(uint32_t number, uint32_t error)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof(rules) / sizeof(rules[0]), rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        err(EXIT_SKIP, "seccomp");
}

static void require(regrsa_status status)
{
    if (status != REGRSA_OK)
        errx(status == REGRSA_ERR_CPU ? EXIT_SKIP : 1, "%s", regrsa_error_detail());
}

/* Returns whether the master key's page is memfd_secret's. */
static bool load_sealed_key(const char *path)
{
    regrsa_vault *vault;
    regrsa_info info;

    require(regrsa_vault_open(&vault, NULL));
    require(regrsa_key_load_file(vault, &sealed_key, path));
    require(regrsa_vault_info(vault, &info, sizeof(info)));
    regrsa_vault_close(vault);
    return info.flags & REGRSA_INFO_MEMFD_SECRET;
}

static void load_openssl_key(const char *path)
{
    EVP_PKEY *key = PEM_read_bio_PrivateKey(BIO_new_file(path, "r"), NULL, NULL, NULL);

    openssl_key = EVP_PKEY_CTX_new(key, NULL);
    if (EVP_PKEY_sign_init(openssl_key) != 1 ||
        EVP_PKEY_CTX_set_rsa_padding(openssl_key, RSA_NO_PADDING) != 1)
        errx(1, "OpenSSL cannot load %s", path);
}

static void operate(uint8_t result[REGRSA_MAX_KEY_SIZE])
{
    size_t length = REGRSA_MAX_KEY_SIZE;

    if (sealed_key) {
        /* Only this decryption uses SHA-256(d). */
        require(regrsa_decrypt_pkcs1(sealed_key, result, length, &length, input, size, 0));
        require(regrsa_private_raw(sealed_key, result, REGRSA_MAX_KEY_SIZE, input, size));
    } else if (EVP_PKEY_sign(openssl_key, result, &length, input, size) != 1) {
        errx(1, "OpenSSL cannot sign");
    }
}

/* setuid() interrupts the other thread with a signal that glibc's wrappers never block. */
static void *await_end_of_input(void *unused)
{
    struct pollfd standard_input = {STDIN_FILENO, POLLIN, 0};
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (poll(&standard_input, 1, 2) <= 0) {
        if (setuid(getuid()))
            err(1, "setuid");
    }
    stopping = true;
    return unused;
}

int main(int argc, char **argv)
{
    const struct sigaction action = {.sa_sigaction = keep_frame,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    const struct itimerval timer = {{0, SIGNAL_PERIOD_US}, {0, SIGNAL_PERIOD_US}};
    const char *option = argc > 4 ? argv[4] : "";
    uint8_t first[REGRSA_MAX_KEY_SIZE], result[REGRSA_MAX_KEY_SIZE];
    unsigned long rounds = 0;
    bool memfd_secret = false;
    pthread_t watcher;

    if (argc == 2 && strcmp(argv[1], "check-engine") == 0) {
        require(regrsa_engine_check(getenv("REGRSA_ENGINE")));
        return 0;
    }
    if (argc < 4 || !OPENSSL_hexstr2buf_ex(input, sizeof(input), &size, argv[3], '\0'))
        errx(2, "wrong usage");
    if (pthread_create(&watcher, NULL, await_end_of_input, NULL) ||
        sigaction(SIGALRM, &action, NULL) || setitimer(ITIMER_REAL, &timer, NULL))
        errx(1, "cannot start the signals");

    if (strcmp(option, "no-memfd-secret") == 0)
        disable_system_call(SYS_memfd_secret, ENOSYS);
    if (strcmp(argv[1], "regrsa") == 0)
        memfd_secret = load_sealed_key(argv[2]);
    else
        load_openssl_key(argv[2]);
    if (strcmp(option, "no-signal-mask") == 0)
        disable_system_call(SYS_rt_sigprocmask, 0);

    operating = true;
    operate(first);
    for (size_t i = 0; i < size; i++)
        printf("%02x", first[i]);
    printf(" %d\n", memfd_secret);
    fflush(stdout);

    for (; !stopping; rounds++) {
        operate(result);
        if (memcmp(result, first, size) != 0)
            errx(1, "the result changed");
    }
    printf("%lu %lu\n", rounds, signals);
    return 0;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Makes one call that handles secrets, has the kernel write every register to memory, and waits to
 * be scanned until its input ends. Usage: library_call CALL INPUT OUTPUT OTHER-PASSPHRASE-FILE
 */
#include <regrsa.h>

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static uint8_t input[REGRSA_MAX_ENCODED_SIZE];
static uint8_t output[REGRSA_MAX_ENCODED_SIZE];
static size_t input_size;
static size_t output_size;

/* Passes the passphrase through a local and libc's vector registers, as any prompt might. */
static regrsa_status ask(void *path, char *buffer, size_t capacity, size_t *length,
                         regrsa_passphrase_role role, int is_new)
{
    char line[REGRSA_MAX_PASSPHRASE_SIZE];
    const int file = open(path, O_RDONLY);

    (void)role;
    (void)is_new;
    *length = (size_t)read(file, line, capacity);
    close(file);
    memcpy(buffer, line, *length);
    raise(SIGUSR1);
    return REGRSA_OK;
}

static regrsa_status call(const char *name, const regrsa_config *config)
{
    static regrsa_vault *vault;

    if (strcmp(name, "create") == 0)
        return regrsa_vault_create(config, 1);
    if (strcmp(name, "open") == 0)
        return regrsa_vault_open(&vault, config);
    if (strcmp(name, "passwd") == 0)
        return regrsa_vault_change_passphrase(config, 0);
    if (strcmp(name, "keygen") == 0)
        return regrsa_keygen(config, output, sizeof(output), &output_size, 2048, NULL, NULL);
    if (strcmp(name, "import") == 0)
        return regrsa_import(config, output, sizeof(output), &output_size, input, input_size);
    if (strcmp(name, "export") == 0)
        return regrsa_export(config, output, sizeof(output), &output_size, input, input_size, 0);
    return REGRSA_OK;
}

static void ignore(int number)
{
    (void)number;
}

/* Signal frames go where no later call overwrites them, and each use takes a fresh place. */
static void take_fresh_signal_stack(void)
{
    static char stacks[2][1 << 16];
    static int used;
    const stack_t stack = {.ss_sp = stacks[used++], .ss_size = sizeof(*stacks)};

    sigaltstack(&stack, NULL);
}

int main(int argc, char **argv)
{
    const struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_ONSTACK};
    char typed[REGRSA_MAX_PASSPHRASE_SIZE];
    size_t typed_size;
    regrsa_config *config;

    if (argc != 5 || regrsa_config_new(&config) != REGRSA_OK ||
        regrsa_config_set_passphrase_callback(config, ask, argv[4]) != REGRSA_OK)
        return 2;
    input_size = (size_t)read(open(argv[2], O_RDONLY), input, sizeof(input));
    sigaction(SIGUSR1, &action, NULL);
    take_fresh_signal_stack();

    /* The control prompts outside the library, wipes only the answer, and keeps its input. */
    const bool is_control = strcmp(argv[1], "control") == 0;
    if (is_control) {
        ask(argv[4], typed, sizeof(typed), &typed_size, REGRSA_PASSPHRASE_VAULT, 0);
        explicit_bzero(typed, sizeof(typed));
    }

    const char status = (char)call(argv[1], config);
    take_fresh_signal_stack();
    raise(SIGUSR1);
    if (!is_control)
        explicit_bzero(input, sizeof(input));
    return regrsa_write_file(argv[3], output, output_size, REGRSA_WRITE_REPLACE) != REGRSA_OK ||
           write(STDOUT_FILENO, &status, 1) != 1 || read(STDIN_FILENO, input, 1) != 0;
}

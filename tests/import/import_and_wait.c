/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * import_and_wait KEYFILE PASSPHRASE_FILE wipe|keep: imports through the library alone, without the
 * command's wiping allocator; prints the status; then waits for its input to end. "keep" leaves its
 * own copy of the file in memory.
 */
#include <regrsa.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static uint8_t file[65536], sealed[REGRSA_MAX_ENCODED_SIZE];
    regrsa_config *config;
    size_t sealed_size;

    if (argc != 4 || regrsa_config_new(&config) != REGRSA_OK ||
        regrsa_config_set_passphrase_file(config, REGRSA_PASSPHRASE_KEY_FILE, argv[2]) != REGRSA_OK)
        return 1;
    int fd = open(argv[1], O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, file, sizeof file);
    if (size < 0)
        return 1;

    regrsa_status status =
        regrsa_import(config, sealed, sizeof sealed, &sealed_size, file, (size_t)size);
    if (strcmp(argv[3], "wipe") == 0)
        explicit_bzero(file, sizeof file);
    regrsa_config_free(config);
    dprintf(STDOUT_FILENO, "%d\n", (int)status);
    return read(STDIN_FILENO, sealed, 1) < 0;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_file.h"

#include "cli/io/input.h"
#include "cli/io/report.h"

#include <regrsa_operator.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_BYTES = PATH_MAX + sizeof ".pub" };

static const char *public_path(char path[PATH_BYTES], const char *key_path)
{
    (void)snprintf(path, PATH_BYTES, "%s.pub", key_path);
    return path;
}

static bool is_beside(struct rr_ssh_public_key *found, const char *key_path,
                      const regrsa_public_key *key)
{
    struct rr_ssh_public_key wanted;
    struct rr_contents file;
    char path[PATH_BYTES];
    struct stat status;

    if (stat(public_path(path, key_path), &status) != 0 || !S_ISREG(status.st_mode) ||
        access(path, R_OK) != 0 || !rr_read_contents(&file, path, REGRSA_MAX_ENCODED_SIZE))
        return false;

    const bool parsed = rr_ssh_parse_public_key(found, (const char *)file.data);
    rr_contents_free(&file);
    return parsed && rr_ssh_encode_public_key(&wanted, key) == REGRSA_OK &&
           wanted.size == found->size && memcmp(wanted.blob, found->blob, wanted.size) == 0;
}

bool rr_has_ssh_public_file(struct rr_ssh_public_key *found, const char *key_path,
                            const regrsa_public_key *key)
{
    char real[PATH_MAX];

    return is_beside(found, key_path, key) ||
           (realpath(key_path, real) && is_beside(found, real, key));
}

static bool provide(const char *key_path, const regrsa_public_key *key)
{
    uint8_t line[REGRSA_MAX_ENCODED_SIZE];
    struct rr_ssh_public_key found;
    char path[PATH_BYTES];
    size_t size = 0;

    if (access(public_path(path, key_path), F_OK) == 0)
        return is_beside(&found, key_path, key) ||
               rr_refuse("delete that file, and it will be written again",
                         "cannot seal \"%s\": \"%s\" is not its public key", key_path, path);
    if (!rr_check(regrsa_public_key_encode(key, line, sizeof line, &size, REGRSA_PUBLIC_SSH),
                  "cannot write \"%s\"", path) ||
        !rr_check(regrsa_write_file(path, line, size, REGRSA_WRITE_PUBLIC), "cannot seal \"%s\"",
                  key_path))
        return false;
    rr_note("wrote \"%s\", which OpenSSH needs beside a sealed key", path);
    return true;
}

bool rr_provide_ssh_public_file(const char *key_path, const uint8_t *sealed, size_t size)
{
    regrsa_public_key *key;
    const bool done =
        rr_check(regrsa_public_key_parse(&key, sealed, size), "cannot read the sealed key back") &&
        provide(key_path, key);

    regrsa_public_key_free(key);
    return done;
}

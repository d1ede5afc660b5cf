/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "output.h"

#include "cli/arguments.h"
#include "cli/interruption.h"
#include "input.h"
#include "inspect.h"
#include "lib/private/file_update.h"
#include "lib/private/page_cache.h"
#include "passphrase.h"
#include "report.h"

#include <regrsa_operator.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_WRITE "cannot write \"%s\""
#define CHOOSE "choose another name for the output"

bool rr_is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* Such as /dev/null, or the pipe of a shell's >(...). */
static bool is_stream(const struct stat *file)
{
    return S_ISCHR(file->st_mode) || S_ISFIFO(file->st_mode);
}

/* An empty file, such as mktemp leaves, has nothing to lose. */
static bool may_replace(const struct rr_call *call, const struct stat *file)
{
    return rr_option(call, "force") || file->st_size == 0;
}

static bool check_directory(const char *path)
{
    char copy[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", path);
    return eaccess(dirname(copy), W_OK | X_OK) == 0 || rr_refuse_errno(CANNOT_WRITE, path);
}

/* One that is damaged, commented out or in an archive counts too: it may be all that is left. */
static bool check_not_a_vault(const char *path, const struct stat *file)
{
    struct rr_inspection found;

    if (file->st_size == 0 || file->st_size > REGRSA_MAX_FILE_SIZE)
        return true;
    if (!rr_inspect_file(&found, path))
        return rr_refuse_errno(CANNOT_WRITE ": cannot read it, to see that it is no vault", path);
    return !found.has_vault ||
           rr_refuse(CHOOSE, CANNOT_WRITE ": it holds a vault, whose keys would be lost", path);
}

static bool check_replaceable(const struct rr_call *call, const char *path, const struct stat *file,
                              const char *key_path)
{
    const char *passphrase = rr_passphrase_in_file(call, path);

    if (!S_ISREG(file->st_mode))
        return rr_refuse(CHOOSE, CANNOT_WRITE ": it is not a regular file", path);
    if (rr_is_read_from(regrsa_config_get(call->config, REGRSA_SETTING_VAULT), path))
        return rr_refuse(CHOOSE, CANNOT_WRITE ": it is the vault", path);
    if (passphrase)
        return rr_refuse(CHOOSE, CANNOT_WRITE ": it is %s file", path, passphrase);
    if (rr_is_read_from(key_path, path))
        return rr_refuse(CHOOSE, CANNOT_WRITE ": it is the key in use", path);
    return check_not_a_vault(path, file) &&
           (may_replace(call, file) || rr_refuse("choose another name, or replace it with --force",
                                                 CANNOT_WRITE ": it already exists", path));
}

bool rr_output_check(const struct rr_call *call, const char *key_path)
{
    const char *path = rr_option(call, "output");
    struct stat file;

    if (rr_is_standard_output(path))
        return true;
    if (stat(path, &file) == 0)
        return is_stream(&file) || check_replaceable(call, path, &file, key_path);
    if (errno != ENOENT)
        return rr_refuse_errno(CANNOT_WRITE, path);
    if (lstat(path, &file) == 0)
        return rr_refuse("remove the link, or name its target",
                         CANNOT_WRITE ": it is a symbolic link to a file that does not exist",
                         path);
    return check_directory(path);
}

/* Not through stdio, whose buffer would keep a copy of an exported key. */
static bool write_all(int fd, const uint8_t *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (rr_interrupted())
            return false;
        ssize_t count = write(fd, data + done, size - done);

        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool write_stream(const char *path, const uint8_t *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    bool written = (fd >= 0 && write_all(fd, data, size)) || rr_refuse_errno(CANNOT_WRITE, path);

    if (fd >= 0)
        close(fd);
    return written;
}

/* The shell makes the file of a redirection with the umask's mode, which is often 0644. */
static bool close_standard_output_to_others(void)
{
    struct stat file;

    return fstat(STDOUT_FILENO, &file) != 0 || !S_ISREG(file.st_mode) ||
           !(file.st_mode & (S_IRWXG | S_IRWXO)) ||
           fchmod(STDOUT_FILENO, file.st_mode & S_IRWXU) == 0 || !(file.st_mode & S_IROTH) ||
           rr_refuse("write it with -o", "cannot write a key to a file that every user may read");
}

static bool write_standard_output(const uint8_t *data, size_t size, enum rr_audience audience)
{
    if (audience == RR_CLEAR_KEY && !close_standard_output_to_others())
        return false;

    const bool written =
        write_all(STDOUT_FILENO, data, size) || rr_refuse_errno("cannot write to standard output");
    if (audience >= RR_SECRET)
        regrsa_evict_file(STDOUT_FILENO);
    return written;
}

bool rr_output_write(const struct rr_call *call, const uint8_t *data, size_t size,
                     enum rr_audience audience)
{
    const char *path = rr_option(call, "output");
    struct stat file;

    if (rr_is_standard_output(path))
        return write_standard_output(data, size, audience);
    bool exists = stat(path, &file) == 0;
    if (exists && is_stream(&file))
        return write_stream(path, data, size);
    /* A prompt can stay open for long, and the file may have come meanwhile. */
    if (exists && !check_replaceable(call, path, &file, NULL))
        return false;

    const bool keeps_access = exists && !(audience >= RR_SECRET && (file.st_mode & S_IROTH));
    const unsigned int flags = (exists ? REGRSA_WRITE_REPLACE : 0) |
                               (keeps_access ? REGRSA_WRITE_KEEP_ACCESS : 0) |
                               (audience == RR_PUBLIC ? REGRSA_WRITE_PUBLIC : 0);
    struct rr_inspection old;
    const bool had_certificate = exists && audience != RR_PUBLIC &&
                                 file.st_size <= REGRSA_MAX_FILE_SIZE &&
                                 rr_inspect_file(&old, path) && old.has_certificate;
    if (!rr_check((audience == RR_CLEAR_KEY ? regrsa_write_clear_key
                                            : regrsa_write_file)(path, data, size, flags),
                  "cannot save the output"))
        return false;
    if (had_certificate)
        rr_note("warning: the old \"%s\" held certificates, and was replaced whole", path);
    if (exists && !keeps_access)
        rr_note("every user could read the old \"%s\", so the new one is yours alone", path);
    return true;
}

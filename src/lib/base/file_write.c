// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Writes a file whole or not at all: it gets its name only once it is complete. */
#include "crypto.h"
#include "descriptor.h"
#include "error.h"
#include "file.h"
#include "host_state.h"
#include "interruption.h"
#include "lib/private/file_update.h"
#include "lib/private/page_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define CANNOT_WRITE "cannot write \"%s\""

enum { PRIVATE_MODE = 0600, PUBLIC_MODE = 0666 };

struct writing {
    const char *path;
    const uint8_t *data;
    size_t size;
    unsigned int flags;
    const struct stat *old; /* the file that is being replaced, or NULL */
    bool is_clear_key;
};

/* Makes `file` have the attribute exactly if `path` has it. */
static bool copy_attribute(int file, const char *path, const char *name)
{
    char *value = malloc(XATTR_SIZE_MAX);
    const ssize_t size = value ? getxattr(path, name, value, XATTR_SIZE_MAX) : -1;
    bool copied;

    if (size >= 0)
        copied = fsetxattr(file, name, value, (size_t)size, 0) == 0;
    else if (errno == ENODATA) /* the new file may have inherited one from its directory */
        copied = fremovexattr(file, name) == 0 || errno == ENODATA;
    else
        copied = errno == ENOTSUP;
    free(value);
    return copied;
}

/* Those in other namespaces grant rights or describe the old content. */
static bool copy_plain_attributes(int file, const char *path)
{
    char *names = malloc(XATTR_LIST_MAX);
    const ssize_t size = names ? listxattr(path, names, XATTR_LIST_MAX) : -1;
    bool copied = size >= 0 || errno == ENOTSUP;

    for (ssize_t at = 0; copied && at < size; at += (ssize_t)strlen(names + at) + 1) {
        if (strncmp(names + at, "user.", strlen("user.")) == 0 ||
            strncmp(names + at, "trusted.", strlen("trusted.")) == 0)
            copied = copy_attribute(file, path, names + at);
    }
    free(names);
    return copied;
}

/* FAT has no modes to give. */
static bool set_mode(int file, mode_t mode)
{
    return fchmod(file, mode) == 0 || errno == EPERM;
}

static regrsa_status keep_access(int file, const char *path, const struct stat *old)
{
    struct stat made;

    if (fstat(file, &made) != 0)
        return rr_fail_errno(CANNOT_WRITE, path);
    if (!copy_plain_attributes(file, path))
        return rr_fail_errno("cannot replace \"%s\" and keep its extended attributes", path);
    if ((made.st_uid != old->st_uid || made.st_gid != old->st_gid) &&
        fchown(file, old->st_uid, old->st_gid) != 0) {
        const regrsa_status status =
            rr_fail_errno("cannot replace \"%s\" and keep its owner %u and group %u", path,
                          old->st_uid, old->st_gid);

        rr_set_hint("do this as root, or as an owner who is in that group");
        return status;
    }
    /* Where the policy forbids relabelling, the directory's label is what it wants. */
    (void)copy_attribute(file, path, "security.selinux");
    /* With an ACL, the mode's group bits are its mask; alone, they could open the file wider. */
    if (!copy_attribute(file, path, "system.posix_acl_access") ||
        !set_mode(file, old->st_mode & ACCESSPERMS))
        return rr_fail_errno("cannot replace \"%s\" and keep its permissions", path);
    return REGRSA_OK;
}

static bool keeps_access(const struct writing *job)
{
    return job->old && (job->flags & REGRSA_WRITE_KEEP_ACCESS);
}

static bool write_durably(int file, const uint8_t *data, size_t size)
{
    struct rlimit limit;

    /* Going past the limit would raise SIGXFSZ in the caller's process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    while (size > 0) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(file, data, size));

        if (written < 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return fsync(file) == 0;
}

static bool move_into_place(const char *temporary, const char *path, bool replace)
{
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, replace ? 0 : RENAME_NOREPLACE) == 0)
        return true;
    /* NFS lacks RENAME_NOREPLACE, and FAT lacks links. */
    return !replace && errno == EINVAL && link(temporary, path) == 0 && unlink(temporary) == 0;
}

static regrsa_status report_not_moved(const char *path)
{
    const int error = errno;
    struct stat found;

    if (error == EBUSY)
        return rr_fail_hint(REGRSA_ERR_SYSTEM,
                            "mount its directory instead, or do this where the file is not mounted",
                            "cannot replace \"%s\" in one step: it is a mount point", path);
    if (error == EEXIST && stat(path, &found) != 0)
        return rr_fail_hint(REGRSA_ERR_EXISTS, "remove the link, or name its target",
                            CANNOT_WRITE ": it is a symbolic link to a file that does not exist",
                            path);
    errno = error;
    return rr_fail_errno(CANNOT_WRITE, path);
}

static regrsa_status fill(const struct writing *job, int file)
{
    if (keeps_access(job))
        RR_TRY(keep_access(file, job->path, job->old));
    else if (!(job->flags & REGRSA_WRITE_PUBLIC) && !set_mode(file, PRIVATE_MODE))
        return rr_fail_errno(CANNOT_WRITE, job->path);
    if (!write_durably(file, job->data, job->size))
        return rr_fail_errno(CANNOT_WRITE, job->path);
    if (!(job->flags & REGRSA_WRITE_PUBLIC))
        regrsa_evict_file(file);
    return rr_check_interruption();
}

/* A new file, which has either a temporary name or none. */
struct draft {
    int file;
    const char *directory, *temporary;
    bool is_named;
    char link[sizeof("/proc/self/fd/2147483647")]; /* by which one with no name is given one */
};

static bool open_draft(struct draft *draft, mode_t mode)
{
    draft->file = rr_above_stdio(open(draft->directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    if (draft->file >= 0) {
        (void)snprintf(draft->link, sizeof(draft->link), "/proc/self/fd/%d", draft->file);
        if (access(draft->link, F_OK) == 0)
            return true;
        close(draft->file);
    }
    /* NFS and FAT lack O_TMPFILE, and a chroot may lack /proc. */
    draft->file =
        rr_above_stdio(open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    draft->is_named = draft->file >= 0;
    return draft->is_named;
}

static bool give_name(const struct draft *draft, const char *path)
{
    return linkat(AT_FDCWD, draft->link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Linux cannot link over a file, so replacing one in a single step takes a temporary name. */
static bool publish(const struct writing *job, struct draft *draft)
{
    if (!draft->is_named && (!job->old || job->is_clear_key))
        return (!job->old || unlink(job->path) == 0) && give_name(draft, job->path);
    if (!draft->is_named)
        draft->is_named = give_name(draft, draft->temporary);
    return draft->is_named && move_into_place(draft->temporary, job->path, job->old);
}

/* Linux reports a failed sync only once, so the caller could not find out by trying again. */
static regrsa_status sync_name(const struct writing *job, const struct draft *draft)
{
    const int directory = open(draft->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    regrsa_status status = REGRSA_OK;

    /* A directory may be writable and not readable. EINVAL means that it has nothing to sync. */
    if ((directory < 0 ? syncfs(draft->file) : fsync(directory)) != 0 && errno != EINVAL) {
        status = rr_fail_errno("\"%s\" was written, but may not be on the disk", job->path);
        rr_set_hint("the change is in effect, but a crash may undo it; check the disk");
    }
    if (directory >= 0)
        close(directory);
    return status;
}

static regrsa_status write_draft(const struct writing *job, struct draft *draft)
{
    const bool is_public = (job->flags & REGRSA_WRITE_PUBLIC) && !keeps_access(job);

    /* Not mkstemp(), whose mode is fixed: only open() can apply the umask without changing it. */
    if (!open_draft(draft, is_public ? PUBLIC_MODE : PRIVATE_MODE))
        return rr_fail_errno(CANNOT_WRITE, job->path);

    regrsa_status status = fill(job, draft->file);
    if (status == REGRSA_OK && !publish(job, draft))
        status = report_not_moved(job->path);
    if (status == REGRSA_OK)
        status = sync_name(job, draft);
    else if (draft->is_named)
        unlink(draft->temporary);
    close(draft->file);
    return status;
}

static regrsa_status write_beside(const struct writing *job)
{
    const char *slash = strrchr(job->path, '/');
    char *temporary;
    uint64_t name;

    RR_TRY(rr_random(&name, sizeof(name)));
    char *directory = slash ? strndup(job->path, (size_t)(slash + 1 - job->path)) : strdup("./");
    if (!directory || asprintf(&temporary, "%s.regrsa-%016" PRIx64, directory, name) < 0) {
        free(directory);
        return rr_fail_memory();
    }

    const regrsa_status status =
        write_draft(job, &(struct draft){.directory = directory, .temporary = temporary});
    free(temporary);
    free(directory);
    return status;
}

static regrsa_status replace(struct writing job)
{
    struct stat old;

    /* Unlike realpath(), stat() obeys fs.protected_symlinks. */
    if (stat(job.path, &old) != 0)
        return errno == ENOENT ? write_beside(&job) : rr_fail_errno(CANNOT_WRITE, job.path);
    if (!S_ISREG(old.st_mode))
        return rr_fail(REGRSA_ERR_EXISTS, "cannot replace \"%s\": not a regular file", job.path);

    char *target = realpath(job.path, NULL);
    if (!target)
        return rr_fail_errno(CANNOT_WRITE, job.path);
    job.path = target;
    job.old = &old;

    const regrsa_status status = write_beside(&job);
    free(target);
    return status;
}

regrsa_status rr_rewrite_file(const char *path, const uint8_t *data, size_t size)
{
    return regrsa_write_file(path, data, size, REGRSA_WRITE_REPLACE | REGRSA_WRITE_KEEP_ACCESS);
}

regrsa_status regrsa_write_file(const char *path, const uint8_t *data, size_t data_len,
                                unsigned int flags)
{
    RR_KEEP_HOST_STATE;
    const struct writing job = {.path = path, .data = data, .size = data_len, .flags = flags};

    if (!path || (!data && data_len))
        return rr_fail_null();
    RR_TRY(rr_check_flags(flags,
                          REGRSA_WRITE_REPLACE | REGRSA_WRITE_KEEP_ACCESS | REGRSA_WRITE_PUBLIC));
    return flags & REGRSA_WRITE_REPLACE ? replace(job) : write_beside(&job);
}

regrsa_status regrsa_write_clear_key(const char *path, const uint8_t *data, size_t size,
                                     unsigned int flags)
{
    RR_KEEP_HOST_STATE;
    const struct writing job = {
        .path = path, .data = data, .size = size, .flags = flags, .is_clear_key = true};

    return flags & REGRSA_WRITE_REPLACE ? replace(job) : write_beside(&job);
}

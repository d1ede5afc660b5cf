// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "socket_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool rr_socket_was_passed(void)
{
    const char *pid = getenv("LISTEN_PID");

    return pid && strtol(pid, NULL, 10) == getpid();
}

static bool refuse_errno(const struct rr_socket_file *file, const char *action)
{
    return file->refuse(NULL, "cannot %s the socket \"%s\": %s", action, file->path,
                        strerror(errno));
}

static bool get_address(struct sockaddr_un *address, const struct rr_socket_file *file)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return memccpy(address->sun_path, file->path, '\0', sizeof(address->sun_path)) ||
           file->refuse(NULL, "the socket's path \"%s\" is longer than %zu bytes", file->path,
                        sizeof(address->sun_path) - 1);
}

/* Nothing is there, or a socket that nobody holds. */
static bool is_unused(const struct sockaddr_un *address, const struct rr_socket_file *file)
{
    struct stat existing;

    if (lstat(file->path, &existing) != 0)
        return errno == ENOENT || refuse_errno(file, "make");
    if (!S_ISSOCK(existing.st_mode))
        return file->refuse(file->hint, "\"%s\" exists, and is not a socket", file->path);

    const int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return refuse_errno(file, "try");

    const bool connected = connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0;
    const int error = errno;
    close(probe);
    errno = error;
    if (connected || error == EPROTOTYPE)
        return file->refuse(file->hint,
                            "the socket \"%s\" is in use: an agent or another program is already "
                            "running there",
                            file->path);
    return error == ECONNREFUSED || refuse_errno(file, "try");
}

bool rr_socket_file_is_free(const struct rr_socket_file *file)
{
    struct sockaddr_un address;

    return get_address(&address, file) && is_unused(&address, file);
}

/* Keeps two agents that start together from both finding the name unused. */
static int lock_directory(struct sockaddr_un address)
{
    const char *path = dirname(address.sun_path);
    const int attempts = 100;

    if (mkdir(path, 0755) == 0)
        chmod(path, 0755); /* whatever the umask, clients must reach the socket */

    /* Anyone who may read the directory can hold this lock, so the wait for it is short. */
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; directory >= 0 && flock(directory, LOCK_EX | LOCK_NB) != 0 && i < attempts; i++)
        usleep(10000);
    return directory;
}

static bool bind_name(int listener, const struct sockaddr_un *address, struct rr_socket_file *file)
{
    if (!is_unused(address, file))
        return false;
    if (unlink(file->path) != 0 && errno != ENOENT)
        return refuse_errno(file, "replace");

    const mode_t mask = umask(ACCESSPERMS & ~file->mode);
    const bool is_bound = bind(listener, (const struct sockaddr *)address, sizeof(*address)) == 0;
    umask(mask);
    if (!is_bound || lstat(file->path, &file->made) != 0)
        return refuse_errno(file, "make");
    if (file->group == (gid_t)-1 || lchown(file->path, (uid_t)-1, file->group) == 0)
        return true;
    refuse_errno(file, "set the group of");
    unlink(file->path);
    return false;
}

/* A client may send as soon as the name is there, and its datagram must have credentials. */
static int open_socket(int type)
{
    const int made = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

    if (made >= 0 && type == SOCK_DGRAM &&
        setsockopt(made, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0) {
        close(made);
        return -1;
    }
    return made;
}

int rr_socket_file_bind(struct rr_socket_file *file, int type)
{
    struct sockaddr_un address;

    if (!get_address(&address, file))
        return -1;

    const int listener = open_socket(type);
    if (listener < 0) {
        refuse_errno(file, "make");
        return -1;
    }

    const int directory = lock_directory(address);
    const bool is_ready =
        bind_name(listener, &address, file) &&
        (type == SOCK_DGRAM || listen(listener, SOMAXCONN) == 0 || refuse_errno(file, "open"));
    if (directory >= 0)
        close(directory);
    if (!is_ready)
        close(listener);
    return is_ready ? listener : -1;
}

void rr_socket_file_remove(const struct rr_socket_file *file)
{
    struct stat current;

    if (file->made.st_ino && lstat(file->path, &current) == 0 &&
        current.st_dev == file->made.st_dev && current.st_ino == file->made.st_ino)
        unlink(file->path);
}

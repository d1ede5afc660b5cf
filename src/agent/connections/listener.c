// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "listener.h"

#include "lib/private/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { PASSED_SOCKET = 3 }; /* see sd_listen_fds(3) */

static struct stat bound;
static struct sockaddr_un marker_address = {.sun_family = AF_UNIX};
static int marker = -1;

static bool was_passed(void)
{
    const char *pid = getenv("LISTEN_PID");

    return pid && strtol(pid, NULL, 10) == getpid();
}

static bool refuse_errno(const struct rr_agent_options *options, const char *action)
{
    return options->refuse(NULL, "cannot %s the socket \"%s\": %s", action,
                           regrsa_config_get(options->config, REGRSA_SETTING_SOCKET),
                           strerror(errno));
}

static bool get_address(struct sockaddr_un *address, const struct rr_agent_options *options)
{
    const char *path = regrsa_config_get(options->config, REGRSA_SETTING_SOCKET);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return memccpy(address->sun_path, path, '\0', sizeof(address->sun_path)) ||
           options->refuse(NULL, "the socket's path \"%s\" is longer than %zu bytes", path,
                           sizeof(address->sun_path) - 1);
}

/* Nothing is there, or a socket that nobody holds. */
static bool is_unused(const struct sockaddr_un *address, const struct rr_agent_options *options)
{
    const char *path = address->sun_path;
    struct stat existing;

    if (lstat(path, &existing) != 0)
        return errno == ENOENT || refuse_errno(options, "make");
    if (!S_ISSOCK(existing.st_mode))
        return options->refuse("name another path with --socket",
                               "\"%s\" exists, and is not a socket", path);

    const int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return refuse_errno(options, "try");

    const bool connected = connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0;
    const int error = errno;
    close(probe);
    errno = error;
    if (connected || error == EPROTOTYPE)
        return options->refuse("stop it, or name another path with --socket",
                               "the socket \"%s\" is in use: an agent or another program is "
                               "already running there",
                               path);
    return error == ECONNREFUSED || refuse_errno(options, "try");
}

bool rr_listener_is_free(const struct rr_agent_options *options)
{
    struct sockaddr_un address;

    return was_passed() || (get_address(&address, options) && is_unused(&address, options));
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

static bool bind_name(int listener, const struct sockaddr_un *address, struct stat *made,
                      const struct rr_agent_options *options)
{
    const char *path = address->sun_path;

    if (!is_unused(address, options))
        return false;
    if (unlink(path) != 0 && errno != ENOENT)
        return refuse_errno(options, "replace");

    const mode_t mask = umask(0117);
    const bool is_bound = bind(listener, (const struct sockaddr *)address, sizeof(*address)) == 0;
    umask(mask);
    if (!is_bound || lstat(path, made) != 0)
        return refuse_errno(options, "make");
    if (options->group == (gid_t)-1 || lchown(path, (uid_t)-1, options->group) == 0)
        return true;
    refuse_errno(options, "set the group of");
    unlink(path);
    return false;
}

static bool bind_under_lock(int listener, const struct sockaddr_un *address, struct stat *made,
                            const struct rr_agent_options *options)
{
    const int directory = lock_directory(*address);
    const bool is_bound = bind_name(listener, address, made, options);

    if (directory >= 0)
        close(directory);
    return is_bound;
}

static bool pass_credentials(int listener)
{
    return setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0;
}

static int take_passed_socket(const struct rr_agent_options *options)
{
    int type = 0;

    if (getsockopt(PASSED_SOCKET, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof(type)}) == 0 &&
        type == SOCK_DGRAM && pass_credentials(PASSED_SOCKET))
        return PASSED_SOCKET;
    options->refuse("use ListenDatagram= with a path",
                    "the service manager passed no datagram socket");
    return -1;
}

int rr_listener_open(const struct rr_agent_options *options)
{
    struct sockaddr_un address;

    if (was_passed())
        return take_passed_socket(options);
    if (!get_address(&address, options))
        return -1;

    const int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || !pass_credentials(listener)) {
        refuse_errno(options, "make");
        return -1;
    }

    return bind_under_lock(listener, &address, &bound, options) ? listener : -1;
}

__attribute__((format(printf, 2, 3))) static bool refuse_silently(const char *hint,
                                                                  const char *format, ...)
{
    (void)hint;
    (void)format;
    return false;
}

void rr_listener_mark_start(const struct rr_agent_options *options)
{
    struct rr_agent_options silent = *options;
    char *const path = marker_address.sun_path;
    const int capacity = sizeof(marker_address.sun_path);
    struct stat made;

    if (was_passed() ||
        snprintf(path, capacity, "%s" RR_AGENT_STARTING_SUFFIX,
                 regrsa_config_get(options->config, REGRSA_SETTING_SOCKET)) >= capacity)
        return;
    silent.refuse = refuse_silently;
    marker = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (marker >= 0 && !bind_under_lock(marker, &marker_address, &made, &silent)) {
        close(marker);
        marker = -1;
    }
}

void rr_listener_unmark_start(void)
{
    if (marker < 0)
        return;
    unlink(marker_address.sun_path);
    close(marker);
    marker = -1;
}

void rr_listener_remove(const struct rr_agent_options *options)
{
    const char *path = regrsa_config_get(options->config, REGRSA_SETTING_SOCKET);
    struct stat current;

    if (bound.st_ino && lstat(path, &current) == 0 && current.st_dev == bound.st_dev &&
        current.st_ino == bound.st_ino)
        unlink(path);
}

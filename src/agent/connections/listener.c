// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "listener.h"

#include "agent/socket_file.h"
#include "lib/private/agent.h"

#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static struct rr_socket_file listener_file, marker_file;
static int marker = -1;

static struct rr_socket_file socket_file_of(const struct rr_agent_options *options)
{
    return (struct rr_socket_file){
        .path = regrsa_config_get(options->config, REGRSA_SETTING_SOCKET),
        .hint = "name another path with --socket",
        .mode = 0660,
        .group = options->group,
        .refuse = options->refuse,
    };
}

bool rr_listener_is_free(const struct rr_agent_options *options)
{
    const struct rr_socket_file file = socket_file_of(options);

    return rr_socket_was_passed() || rr_socket_file_is_free(&file);
}

static int take_passed_socket(const struct rr_agent_options *options)
{
    const int passed = RR_PASSED_SOCKET;
    int type = 0;

    if (getsockopt(passed, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof(type)}) == 0 &&
        type == SOCK_DGRAM &&
        setsockopt(passed, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0)
        return passed;
    options->refuse("use ListenDatagram= with a path",
                    "the service manager passed no datagram socket");
    return -1;
}

int rr_listener_open(const struct rr_agent_options *options)
{
    if (rr_socket_was_passed())
        return take_passed_socket(options);
    listener_file = socket_file_of(options);
    return rr_socket_file_bind(&listener_file, SOCK_DGRAM);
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
    static char path[PATH_MAX];

    if (rr_socket_was_passed())
        return;
    marker_file = socket_file_of(options);
    (void)snprintf(path, sizeof(path), "%s" RR_AGENT_STARTING_SUFFIX, marker_file.path);
    marker_file.path = path;
    marker_file.refuse = refuse_silently;
    marker = rr_socket_file_bind(&marker_file, SOCK_DGRAM);
}

void rr_listener_unmark_start(void)
{
    if (marker < 0)
        return;
    rr_socket_file_remove(&marker_file);
    close(marker);
    marker = -1;
}

void rr_listener_remove(void)
{
    rr_socket_file_remove(&listener_file);
}

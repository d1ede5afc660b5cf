/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Gives a Unix socket its name, in place of one that a dead process left, and takes it away. */
#ifndef RR_SOCKET_FILE_H
#define RR_SOCKET_FILE_H

#include "agent.h"

#include <sys/stat.h>

enum { RR_PASSED_SOCKET = 3 }; /* see sd_listen_fds(3) */

struct rr_socket_file {
    const char *path;
    const char *hint; /* how to name another path */
    mode_t mode;
    gid_t group; /* or -1 */
    rr_refusal_fn *refuse;
    struct stat made;
};

/* Whether a service manager passed RR_PASSED_SOCKET, so that no name need be made. */
bool rr_socket_was_passed(void);

/* Whether the name could be had now. Changes nothing. */
bool rr_socket_file_is_free(const struct rr_socket_file *file);

/* Returns a new socket of that type, with the name; or -1 after a refusal. */
int rr_socket_file_bind(struct rr_socket_file *file, int type);

/* Removes the name, if it was made and is still that socket's. */
void rr_socket_file_remove(const struct rr_socket_file *file);

#endif

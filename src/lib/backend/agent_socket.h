/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The agent's listening socket, as a client sees it. The client connects to it once, while it still
 * may, and passes each of its channels through it.
 */
#ifndef RR_AGENT_SOCKET_H
#define RR_AGENT_SOCKET_H

#include <regrsa.h>

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* A daemon may close every descriptor behind our back, and then use the number again. */
struct rr_socket {
    int fd;
    ino_t inode; /* 0 if there is no socket */
};

struct rr_socket rr_socket_adopt(int fd);
bool rr_socket_is_ours(struct rr_socket socket);
void rr_socket_close(struct rr_socket *socket);

/* Sends one message, with `descriptor` unless that is -1. `flags` are sendmsg()'s. */
bool rr_socket_send(int socket, struct iovec *parts, size_t count, int descriptor, int flags);

struct rr_agent_socket {
    struct sockaddr_un address;
    struct rr_socket socket;
};

/* `agent` starts as zeros. It connects when it is first used. */
regrsa_status rr_agent_socket_init(struct rr_agent_socket *agent, const char *path);

/* Passes `fd` to the agent, waiting for room or for its start. Returns 0 or an error number. */
int rr_agent_socket_pass(struct rr_agent_socket *agent, int fd, int64_t deadline);

/* Says why the agent cannot be reached, by errno, and what to do about it. */
regrsa_status rr_fail_no_agent(const struct rr_agent_socket *agent);

/* The time in milliseconds, which is what a deadline is given in. */
int64_t rr_now_ms(void);

/* 0 while a wait may go on; else ETIMEDOUT, or ECANCELED after regrsa_interrupt(). */
int rr_check_deadline(int64_t deadline);

/* Sleeps for longer as `tries` grows, and unevenly, so that a crowd does not return together. */
void rr_back_off(unsigned int tries);

#endif

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "remote.h"

#include "children.h"
#include "cli/interruption.h"
#include "cli/io/report.h"
#include "cli/io/text.h"
#include "host_errors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNLOCKED_LINE "regrsa-unlocked"

enum { NO_DEADLINE = 0, POLL_MILLISECONDS = 100, EXIT_POLL_MICROSECONDS = 5000 };

struct peer {
    int from, to;
    time_t deadline;
    struct rr_host_errors errors;
};

static time_t now(void)
{
    struct timespec time = {0};

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

static bool must_give_up(const struct peer *peer)
{
    return rr_interrupted() || (peer->deadline != NO_DEADLINE && now() > peer->deadline);
}

static bool read_character(struct peer *peer, char *character)
{
    while (!must_give_up(peer)) {
        struct pollfd inputs[] = {{.fd = peer->from, .events = POLLIN},
                                  {.fd = peer->errors.pipe, .events = POLLIN}};

        if (poll(inputs, 2, POLL_MILLISECONDS) <= 0)
            continue;
        if (inputs[1].revents)
            rr_host_errors_relay(&peer->errors);
        if (inputs[0].revents)
            return read(peer->from, character, 1) == 1;
    }
    return false;
}

/* Reads from `prefix` to the end of its line. A login's scripts may print other text before it. */
static bool await_line(struct peer *peer, char line[REGRSA_LINE_SIZE], const char *prefix)
{
    const size_t prefix_length = strlen(prefix);
    size_t length = 0;

    for (char character; read_character(peer, &character);) {
        if (length >= prefix_length && (character == '\r' || character == '\n')) {
            line[length] = '\0';
            return true;
        }
        if (length < REGRSA_LINE_SIZE - 1)
            line[length++] = character;
        while (length <= prefix_length && memcmp(line, prefix, length) != 0)
            memmove(line, line + 1, --length);
    }
    return false;
}

static bool send_line(const struct peer *peer, const char *line)
{
    return dprintf(peer->to, "%s\n", line) > 0;
}

static regrsa_status exchange(void *user, char answer[REGRSA_LINE_SIZE], const char *offer)
{
    if (send_line(user, offer) && await_line(user, answer, REGRSA_ANSWER_PREFIX))
        return REGRSA_OK;
    rr_refuse("\"regrsa unlock --host\" runs this command, on the host that it unlocks",
              "cannot unlock: the sender left without an answer");
    return REGRSA_ERR_CANCELLED;
}

bool rr_receive_unlock(const regrsa_config *config)
{
    struct peer sender = {STDIN_FILENO, STDOUT_FILENO, NO_DEADLINE, {.pipe = -1}};

    return rr_check(regrsa_unlock_from_sender(config, exchange, &sender), "cannot unlock") &&
           (send_line(&sender, UNLOCKED_LINE) ||
            rr_refuse_errno("cannot write to standard output"));
}

/* Returns 0 or an error number. The host stays one word, whatever it holds. */
static int spawn_rsh(pid_t *child, const char *rsh, const char *host, const int streams[3])
{
    char *arguments[] = {"sh",     "-c",     NULL,        "sh", (char *)host,
                         "regrsa", "unlock", "--receive", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_by_us;

    if (asprintf(&arguments[2], "exec %s \"$@\"", rsh) < 0)
        return ENOMEM;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGPIPE);
    sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);

    int error = 0;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    if (!error)
        error = posix_spawn(child, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    free(arguments[2]);
    return error;
}

static int connect_to_host(struct peer *peer, pid_t *child, const char *rsh, const char *host)
{
    int input[2] = {-1, -1}, output[2] = {-1, -1}, errors[2] = {-1, -1};
    const int error =
        pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) || pipe2(errors, O_CLOEXEC)
            ? errno
            : spawn_rsh(child, rsh, host, (int[]){input[0], output[1], errors[1]});

    close(input[0]);
    close(output[1]);
    close(errors[1]);
    peer->to = input[1];
    peer->from = output[0];
    peer->errors = (struct rr_host_errors){.host = host, .pipe = errors[0]};
    return error;
}

/* Its status as a shell gives it, or -1 if it was given up. */
static int wait_for_exit(struct peer *peer, pid_t child)
{
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (must_give_up(peer)) {
            kill(child, SIGTERM);
            return -1;
        }
        rr_host_errors_relay(&peer->errors);
        usleep(EXIT_POLL_MICROSECONDS);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

enum progress { NO_OFFER, BAD_OFFER, ANSWERED, UNLOCKED };

static enum progress talk(struct peer *peer, const regrsa_sender *sender)
{
    char line[REGRSA_LINE_SIZE], answer[REGRSA_LINE_SIZE];

    if (!await_line(peer, line, REGRSA_OFFER_PREFIX))
        return NO_OFFER;
    if (regrsa_answer_offer(sender, answer, line) != REGRSA_OK)
        return BAD_OFFER;
    return send_line(peer, answer) && await_line(peer, line, UNLOCKED_LINE) ? UNLOCKED : ANSWERED;
}

/* Returns false, and gives the cause. */
static bool unlock_host(char *cause, size_t capacity, const struct rr_hosts *hosts,
                        const char *host, const regrsa_sender *sender)
{
    struct peer peer = {.deadline = now() + hosts->timeout};
    char *const earlier_children = rr_adopt_orphans();
    pid_t child = 0;
    const int error = connect_to_host(&peer, &child, hosts->rsh, host);
    const enum progress progress = error ? NO_OFFER : talk(&peer, sender);

    close(peer.to);
    close(peer.from);

    const int status = error ? 0 : wait_for_exit(&peer, child);
    const bool timed_out = must_give_up(&peer);
    if (timed_out)
        rr_end_children(earlier_children);
    free(earlier_children);
    rr_host_errors_finish(&peer.errors);

    const char *when = progress == ANSWERED ? ", after it was sent the master key" : "";
    if (error)
        (void)snprintf(cause, capacity, "cannot run the remote shell: %s", strerror(error));
    else if (progress == BAD_OFFER)
        (void)snprintf(cause, capacity, "%s", regrsa_error_detail());
    else if (timed_out)
        (void)snprintf(cause, capacity, "no answer within %u s%s", hosts->timeout, when);
    else
        (void)snprintf(cause, capacity, "the remote command ended with status %d%s", status, when);
    return progress == UNLOCKED;
}

regrsa_status rr_unlock_hosts(void *user, const regrsa_sender *sender)
{
    struct rr_hosts *hosts = user;

    for (size_t i = 0; i < hosts->count; i++) {
        char cause[REGRSA_LINE_SIZE];
        const bool unlocked = unlock_host(cause, sizeof cause, hosts, hosts->names[i], sender);

        if (!unlocked && rr_interrupted())
            return REGRSA_ERR_CANCELLED;
        hosts->failures += !unlocked;
        printf("%-10s", unlocked ? "unlocked" : "failed");
        rr_print_text(stdout, hosts->names[i]);
        printf("%s%s\n", unlocked ? "" : ": ", unlocked ? "" : cause);
        (void)fflush(stdout);
    }
    return REGRSA_OK;
}

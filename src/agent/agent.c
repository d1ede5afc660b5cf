// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The agent's life: its start, its one loop, and its end. */
#include "agent.h"

#include "connections/accept.h"
#include "connections/admission.h"
#include "connections/listener.h"
#include "log.h"
#include "log_writer.h"
#include "notify.h"
#include "vault.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MAX_QUEUE = 8192 };

static bool check(const struct rr_agent_options *options, regrsa_status status, const char *action)
{
    return status == REGRSA_OK || options->refuse(*regrsa_error_hint() ? regrsa_error_hint() : NULL,
                                                  "cannot %s: %s", action, regrsa_error_detail());
}

struct limits {
    unsigned int clients, queue;
};

/* With too few descriptors, the queue gets at least a sixteenth of them. */
static struct limits claim_descriptors(unsigned int clients)
{
    const rlim_t spare = 2 * RR_OPERATOR_RESERVE + RR_REFUSAL_ALLOWANCE + 32;
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);

    const rlim_t usable = MAX(limit.rlim_max, spare + 2) - spare;
    const rlim_t served = MIN(clients, usable - 1 - usable / 16);
    return (struct limits){(unsigned int)served, (unsigned int)MIN(usable - served, MAX_QUEUE)};
}

static bool unlock_at_start(const struct rr_agent_options *options)
{
    regrsa_config *config = options->config;
    const struct ucred self = {getpid(), geteuid(), getegid()};

    if (!regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE))
        return true;
    rr_listener_mark_start(options);

    const regrsa_status status = rr_agent_vault_open();
    if (status == REGRSA_OK) {
        rr_log("unlock", &self, NULL, NULL);
        return true;
    }

    /* The device may be root's to unlock, or the console's. The agent serves it all the same. */
    if (!rr_agent_vault_is_on_device() ||
        (status != REGRSA_ERR_PERMISSION && status != REGRSA_ERR_UNSUPPORTED))
        return check(options, status, "unlock the agent");
    rr_log("refusal", &self, NULL, regrsa_error_detail());
    return true;
}

static void log_start(unsigned int clients)
{
    regrsa_info info = {0};
    char detail[160];

    if (rr_agent_vault_describe(&info) != REGRSA_OK)
        return;
    (void)snprintf(detail, sizeof(detail), "the %s backend, the %s engine, up to %u clients; %s",
                   regrsa_backend_name(info.backend), info.engine, clients,
                   info.lock_reason ? "locked" : "unlocked");
    rr_log("start", NULL, NULL, detail);
}

/* As under nohup. A blocked signal is delivered to a signalfd even though it is ignored. */
static void add_unless_ignored(sigset_t *set, int number)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_IGN)
        sigaddset(set, number);
}

/* Returns a descriptor that is readable once the agent should stop. */
static int take_signals(void)
{
    sigset_t blocked, stopping;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigemptyset(&stopping);
    add_unless_ignored(&stopping, SIGHUP);
    add_unless_ignored(&stopping, SIGINT);
    add_unless_ignored(&stopping, SIGQUIT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static void serve(const struct rr_agent_options *options)
{
    const struct limits limits = claim_descriptors(options->max_clients);
    const int wakeup = rr_admission_start(limits.clients, limits.queue);
    const int stop = wakeup < 0 ? -1 : take_signals();

    if (stop < 0) {
        options->refuse(NULL, "cannot wait for events: %s", strerror(errno));
        return;
    }
    if (options->was_interrupted())
        return;

    const int listener = rr_listener_open(options);
    struct pollfd events[] = {{.fd = stop, .events = POLLIN},
                              {.fd = listener, .events = POLLIN},
                              {.fd = wakeup, .events = POLLIN}};
    if (listener < 0)
        return;
    rr_listener_unmark_start();
    log_start(limits.clients);
    rr_notify_ready();
    while (poll(events, 3, rr_admission_run()) < 0 || !events[0].revents) {
        if (events[1].revents)
            rr_accept(listener, options->log_operations);
    }

    rr_listener_remove();
    rr_agent_vault_stop();
    rr_log_omissions();
    rr_log("stop", NULL, NULL, NULL);
    rr_log_writer_flush();
    _exit(EXIT_SUCCESS); /* exit() would take libcrypto away from threads that still run */
}

/* The socket appears last, so that whoever sees it finds the agent ready. */
void rr_agent_run(const struct rr_agent_options *options)
{
    if (!rr_log_writer_start()) {
        options->refuse(NULL, "cannot start the agent: the system allows no more threads");
        return;
    }
    if (check(options, rr_agent_vault_start(options->config), "start the agent") &&
        rr_listener_is_free(options) && unlock_at_start(options))
        serve(options);
    rr_listener_unmark_start();
    rr_agent_vault_lock();
    rr_log_writer_flush();
}

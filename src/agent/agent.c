// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The agent's life: its start, its one loop, and its end. */
#include "agent.h"

#include "accept.h"
#include "clients.h"
#include "listener.h"
#include "log.h"
#include "notify.h"
#include "vault.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool check(const struct rr_agent_options *options, regrsa_status status, const char *action)
{
    return status == REGRSA_OK || options->refuse(*regrsa_error_hint() ? regrsa_error_hint() : NULL,
                                                  "cannot %s: %s", action, regrsa_error_detail());
}

/* Returns the number of clients that there are descriptors for. */
static unsigned int claim_descriptors(unsigned int clients)
{
    const rlim_t spare = RR_REFUSAL_ALLOWANCE + 16;
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max >= clients + spare)
        return clients;
    return limit.rlim_max > spare ? (unsigned int)(limit.rlim_max - spare) : 1;
}

static bool unlock_at_start(const struct rr_agent_options *options)
{
    regrsa_config *config = options->config;
    const struct ucred self = {getpid(), geteuid(), getegid()};

    if (!regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE))
        return true;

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

/* Returns a descriptor that is readable once the agent should stop. */
static int take_signals(void)
{
    sigset_t blocked, stopping;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGHUP);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGQUIT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static void serve(const struct rr_agent_options *options)
{
    const unsigned int clients = claim_descriptors(options->max_clients);
    const int stop = take_signals();

    if (stop < 0) {
        options->refuse(NULL, "cannot wait for signals: %s", strerror(errno));
        return;
    }
    if (options->was_interrupted())
        return;

    const int listener = rr_listener_open(options);
    struct pollfd events[] = {{.fd = stop, .events = POLLIN}, {.fd = listener, .events = POLLIN}};
    if (listener < 0)
        return;
    rr_clients_set_limit(clients);
    log_start(clients);
    rr_notify_ready();
    while (poll(events, 2, -1) < 0 || !events[0].revents)
        rr_accept(listener, options->log_operations);

    rr_listener_remove(options);
    rr_agent_vault_stop();
    rr_log_omissions();
    rr_log("stop", NULL, NULL, NULL);
    _exit(EXIT_SUCCESS); /* exit() would take libcrypto away from threads that still run */
}

/* The socket appears last, so that whoever sees it finds the agent ready. */
void rr_agent_run(const struct rr_agent_options *options)
{
    if (check(options, rr_agent_vault_start(options->config), "start the agent") &&
        rr_listener_is_free(options) && unlock_at_start(options))
        serve(options);
    rr_agent_vault_lock();
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault.h"

#include "lib/private/agent.h"
#include "lib/private/machine.h"
#include "lib/private/rotation.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A stream of operations must not hold off a lock. */
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* Each running operation has 32 KiB of working state, and a lock must wait for it. */
enum { RUNNING_PER_CPU = 16 };
static sem_t places;

static const regrsa_config *settings;
static bool is_on_device;
static regrsa_vault *vault;
static regrsa_info without_vault; /* the state while `vault` is NULL, and earlier vaults' counts */
static atomic_bool reported_limit;

static regrsa_status describe(regrsa_info *info)
{
    *info = without_vault;
    if (!vault)
        return REGRSA_OK;

    const regrsa_status status = regrsa_vault_info(vault, info, sizeof(*info));
    info->operations += without_vault.operations;
    info->faults += without_vault.faults;
    return status;
}

regrsa_status rr_agent_vault_describe(regrsa_info *info)
{
    pthread_rwlock_rdlock(&rwlock);
    const regrsa_status status = describe(info);
    pthread_rwlock_unlock(&rwlock);
    return status;
}

bool rr_agent_vault_is_on_device(void)
{
    return is_on_device;
}

bool rr_agent_vault_require_own_key(struct rr_reply *reply)
{
    if (is_on_device)
        rr_reply_fail(reply, REGRSA_ERR_UNSUPPORTED, "unlock or lock the device itself",
                      "the master key is in " REGRSA_DEVICE);
    else
        rr_reply_succeed(reply, 0);
    return !is_on_device;
}

static regrsa_status open_device(regrsa_config *config)
{
    regrsa_status status = regrsa_config_set(config, REGRSA_SETTING_BACKEND, "kernel");

    if (status == REGRSA_OK)
        status = regrsa_vault_open(&vault, config);
    is_on_device = status == REGRSA_OK;
    return status;
}

regrsa_status rr_agent_vault_start(regrsa_config *config)
{
    regrsa_backend unused;
    regrsa_status status = regrsa_config_backend(config, &unused); /* judges the settings */

    settings = config;
    sem_init(&places, 0, RUNNING_PER_CPU * (unsigned int)sysconf(_SC_NPROCESSORS_ONLN));
    if (status != REGRSA_OK)
        return status;

    /* "agent" is meant for the clients that share regrsa.conf, and counts here as "auto". */
    const char *named = regrsa_config_get(config, REGRSA_SETTING_BACKEND);
    if (strcmp(named, "kernel") == 0 ||
        (strcmp(named, "process") != 0 && regrsa_is_set_up_for_module()))
        return open_device(config);
    status = regrsa_config_set(config, REGRSA_SETTING_BACKEND, "process");
    return status == REGRSA_OK ? regrsa_backend_info(config, &without_vault, sizeof(without_vault))
                               : status;
}

/* With the rwlock held for writing. */
static void replace_vault(regrsa_vault *next)
{
    regrsa_info info;

    if (describe(&info) == REGRSA_OK) {
        without_vault.operations = info.operations;
        without_vault.faults = info.faults;
    }
    regrsa_vault_close(vault);
    vault = next;
    reported_limit = false;
}

regrsa_status rr_agent_vault_open(void)
{
    return is_on_device ? regrsa_unlock(settings) : regrsa_vault_open(&vault, settings);
}

void rr_agent_vault_receive(struct rr_reply *reply, int channel)
{
    regrsa_vault *received;
    regrsa_info offered, held;

    if (!rr_reply_relay(reply, regrsa_agent_receive_vault(&received, settings, channel)))
        return;
    pthread_rwlock_wrlock(&rwlock);
    if (!rr_reply_relay(reply, regrsa_vault_info(received, &offered, sizeof(offered))) ||
        !rr_reply_relay(reply, describe(&held))) {
        regrsa_vault_close(received);
    } else if (held.flags & REGRSA_INFO_VAULT_ID &&
               memcmp(held.vault_id, offered.vault_id, sizeof(held.vault_id)) != 0) {
        const regrsa_mismatch mismatch = regrsa_explain_mismatch(held.vault_id, offered.vault_id);

        rr_reply_fail(reply, REGRSA_ERR_WRONG_VAULT, mismatch.hint, mismatch.cause);
        regrsa_vault_close(received);
    } else {
        replace_vault(received);
    }
    pthread_rwlock_unlock(&rwlock);
}

void rr_agent_vault_stop(void)
{
    pthread_rwlock_wrlock(&rwlock);
    replace_vault(NULL);
    without_vault.lock_reason = REGRSA_LOCKED_BY_REQUEST;
}

void rr_agent_vault_lock(void)
{
    rr_agent_vault_stop();
    pthread_rwlock_unlock(&rwlock);
}

static void refuse_as_locked(struct rr_reply *reply, regrsa_lock_reason reason)
{
    char detail[128];

    (void)snprintf(detail, sizeof(detail), "regrsa is locked: %s",
                   regrsa_lock_reason_message(reason));
    rr_reply_fail(reply, REGRSA_ERR_LOCKED, "run \"regrsa unlock\" as root", detail);
}

/* As on the device, a key loads unchecked while there is no master key. */
static bool load(struct rr_reply *reply, const struct rr_agent_request *request, rr_vault_fn *use)
{
    regrsa_info info;

    if (!rr_reply_relay(reply, describe(&info)))
        return false;
    use(reply, info.lock_reason ? NULL : vault, request);
    return reply->header.status == REGRSA_OK && !info.lock_reason && describe(&info) == REGRSA_OK &&
           !info.lock_reason;
}

/* The state is asked for only after trouble, since on the device that costs an ioctl. */
static bool operate(struct rr_reply *reply, const struct rr_agent_request *request,
                    rr_vault_fn *use)
{
    regrsa_info info;

    if (!vault) {
        refuse_as_locked(reply, without_vault.lock_reason);
        return false;
    }
    use(reply, vault, request);
    if (reply->header.status == REGRSA_ERR_LOCKED && describe(&info) == REGRSA_OK &&
        info.lock_reason)
        refuse_as_locked(reply, info.lock_reason);
    return reply->header.status == REGRSA_OK;
}

/* After a fault: whether the limit is reached, and no other request has said so. */
static bool claim_lock_by_faults(void)
{
    regrsa_info info;
    const bool is_locked =
        describe(&info) == REGRSA_OK && info.lock_reason == REGRSA_LOCKED_BY_FAULTS;

    return !atomic_exchange(&reported_limit, is_locked) && is_locked;
}

struct rr_key_outcome rr_agent_vault_use(struct rr_reply *reply,
                                         const struct rr_agent_request *request, rr_vault_fn *use)
{
    struct rr_key_outcome outcome;

    while (sem_wait(&places) != 0)
        continue;
    pthread_rwlock_rdlock(&rwlock);
    (void)regrsa_take_thread_faults(); /* those of an earlier request that carried no key */
    outcome.is_authentic =
        (request->header.type == REGRSA_AGENT_LOAD ? load : operate)(reply, request, use);
    outcome.new_faults = regrsa_take_thread_faults();
    outcome.locked_by_faults = outcome.new_faults && claim_lock_by_faults();
    pthread_rwlock_unlock(&rwlock);
    sem_post(&places);
    return outcome;
}

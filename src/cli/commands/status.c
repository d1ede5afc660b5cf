/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/json.h"
#include "cli/io/report.h"
#include "cli/io/text.h"
#include "lib/private/machine.h"

#include <regrsa_agent.h>

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct state {
    regrsa_info info;
    bool is_ready;
    const char *vault_path;
    const char *socket_path; /* NULL unless the backend is the agent */
    /* Each of these is empty if there is none. */
    char vault_error[512];
    char vault_id[REGRSA_VAULT_ID_TEXT_SIZE];
    char unlocked_id[REGRSA_VAULT_ID_TEXT_SIZE];
};

/* Without a file, the passphrase is asked for. */
static bool can_get_passphrase(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE);

    return !path || strcmp(path, "-") == 0 || eaccess(path, R_OK) == 0;
}

static bool read_state(struct state *state, const regrsa_config *config)
{
    const regrsa_info *info = &state->info;
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    if (!rr_check(regrsa_backend_info(config, &state->info, sizeof state->info),
                  "cannot get the status"))
        return false;
    if (info->flags & REGRSA_INFO_VAULT_ID)
        regrsa_vault_id_text(state->unlocked_id, info->vault_id);
    if (info->backend == REGRSA_BACKEND_AGENT)
        state->socket_path = regrsa_config_get(config, REGRSA_SETTING_SOCKET);

    /* Those who use the device or the agent often may not read the vault, and need not. */
    state->vault_path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    if (regrsa_vault_read_id(config, id) == REGRSA_OK)
        regrsa_vault_id_text(state->vault_id, id);
    else
        regrsa_clean_text(state->vault_error, sizeof state->vault_error, regrsa_error_detail());
    state->is_ready = info->backend == REGRSA_BACKEND_PROCESS
                          ? *state->vault_id && can_get_passphrase(config)
                          : info->lock_reason == REGRSA_UNLOCKED;
    return true;
}

static void print_path(const char *label, const char *path)
{
    printf("%-13s", label);
    rr_print_text(stdout, path);
    putchar('\n');
}

static void print_backend_in_use(const struct state *state)
{
    const regrsa_info *info = &state->info;

    if (info->lock_reason == REGRSA_UNLOCKED)
        printf("state:       unlocked with vault %s\n", state->unlocked_id);
    else
        printf("state:       locked: %s\n", regrsa_lock_reason_message(info->lock_reason));
    if (info->lock_reason == REGRSA_LOCKED_KEY_LOST)
        printf("cause:       likely a KVM guest on this machine, which overwrites the debug "
               "registers\n");
    if (info->lock_reason == REGRSA_LOCKED_BY_FAULTS)
        printf("cause:       a failing CPU or memory, or an attack that flips bits\n");
    if (info->flags & REGRSA_INFO_CPUS_WITHOUT_KEY)
        printf("CPUs:        some came online later, and do no work until the next unlock;\n"
               "             or a KVM guest on this machine overwrote their debug registers\n");
    printf("operations:  %" PRIu64 "\n", info->operations);
    printf("restarts:    %" PRIu64 "\n", info->restarts);
    printf("faults:      %" PRIu64 "\n", info->faults);
}

static void print_page(const regrsa_info *info)
{
    printf("master key:  %s%s\n",
           info->flags & REGRSA_INFO_MEMFD_SECRET
               ? "in a memfd_secret page"
               : "in a locked page that /proc/PID/mem can read (no memfd_secret here)",
           info->flags & REGRSA_INFO_PROTECTION_KEY ? ", behind a protection key" : "");
    printf("cold boot:   not protected; that takes the kernel backend\n");
}

static void print_plain(const struct state *state)
{
    const regrsa_info *info = &state->info;

    printf("backend:     %s\nengine:      %s\n", regrsa_backend_name(info->backend), info->engine);
    if (state->socket_path)
        print_path("socket:", state->socket_path);
    printf("ready:       %s\n", state->is_ready ? "yes" : "no");
    if (info->backend == REGRSA_BACKEND_PROCESS)
        printf("state:       each process opens the vault with its passphrase\n");
    else
        print_backend_in_use(state);
    if (info->flags & REGRSA_INFO_AGENT_ON_KERNEL)
        printf("master key:  in " REGRSA_DEVICE ", which the agent uses\n");
    else if (info->backend != REGRSA_BACKEND_KERNEL)
        print_page(info);
    print_path("vault:", state->vault_path);
    if (*state->vault_id)
        printf("vault id:    %s\n", state->vault_id);
    else
        printf("vault id:    unknown: %s\n", state->vault_error);
}

/* These names are for programs, and never change. */
static const char *lock_reason_name(uint32_t reason)
{
    static const char *const names[] = {
        [REGRSA_UNLOCKED] = "",
        [REGRSA_LOCKED_AT_START] = "start",
        [REGRSA_LOCKED_BY_REQUEST] = "request",
        [REGRSA_LOCKED_BY_SUSPEND] = "suspend",
        [REGRSA_LOCKED_KEY_LOST] = "key-lost",
        [REGRSA_LOCKED_OTHER] = "other",
        [REGRSA_LOCKED_BY_FAULTS] = "faults",
    };

    return reason < sizeof names / sizeof *names ? names[reason] : "other";
}

static json_t *describe_key(const regrsa_key_counts *counts)
{
    const struct rr_json_field fields[] = {
        {"fingerprint", rr_json_text(counts->fingerprint)},
        {"loads", json_integer((json_int_t)counts->loads)},
        {"operations", json_integer((json_int_t)counts->operations)},
        {"refusals", json_integer((json_int_t)counts->refusals)},
        {"faults", json_integer((json_int_t)counts->faults)},
        {0},
    };

    return rr_json_object(fields);
}

/* The agent's counts for each key; NULL after a report. */
static json_t *list_keys(const regrsa_config *config)
{
    regrsa_key_counts batch[32];
    regrsa_vault *vault;
    json_t *keys = json_array();
    regrsa_status status = regrsa_vault_open(&vault, config);
    bool has_memory = keys;

    for (size_t count = 1; status == REGRSA_OK && has_memory && count;) {
        status = regrsa_agent_key_counts(vault, batch, sizeof batch / sizeof *batch, &count,
                                         (uint32_t)json_array_size(keys));
        for (size_t i = 0; status == REGRSA_OK && i < count; i++)
            has_memory &= json_array_append_new(keys, describe_key(&batch[i])) == 0;
    }
    regrsa_vault_close(vault);
    if (rr_check(status, "cannot get the agent's counts") && (has_memory || rr_json_print(NULL)))
        return keys;
    json_decref(keys);
    return NULL;
}

static bool print_json(const struct state *state, const regrsa_config *config)
{
    json_t *keys = state->socket_path ? list_keys(config) : json_null();

    if (!keys)
        return false;

    const regrsa_info *info = &state->info;
    const bool needs_console =
        (info->backend == REGRSA_BACKEND_KERNEL || info->flags & REGRSA_INFO_AGENT_ON_KERNEL) &&
        regrsa_require_init_on_free(config, RR_FROM_FILE) != REGRSA_OK;
    const struct rr_json_field fields[] = {
        {"version", rr_json_text(regrsa_version())},
        {"backend", rr_json_text(regrsa_backend_name(info->backend))},
        {"engine", rr_json_text(info->engine)},
        {"ready", json_boolean(state->is_ready)},
        {"locked", json_boolean(info->lock_reason != REGRSA_UNLOCKED)},
        {"lock_reason", rr_json_text(lock_reason_name(info->lock_reason))},
        {"unlocked_vault_id", rr_json_text(state->unlocked_id)},
        {"cpus_without_key", json_boolean(info->flags & REGRSA_INFO_CPUS_WITHOUT_KEY)},
        {"vault", rr_json_text(state->vault_path)},
        {"vault_id", rr_json_text(state->vault_id)},
        {"vault_error", rr_json_text(state->vault_error)},
        {"memfd_secret", json_boolean(info->flags & REGRSA_INFO_MEMFD_SECRET)},
        {"protection_key", json_boolean(info->flags & REGRSA_INFO_PROTECTION_KEY)},
        {"operations", json_integer((json_int_t)info->operations)},
        {"restarts", json_integer((json_int_t)info->restarts)},
        {"faults", json_integer((json_int_t)info->faults)},
        {"device_hidden", json_boolean(info->flags & REGRSA_INFO_DEVICE_HIDDEN)},
        {"socket", rr_json_text(state->socket_path)},
        {"agent_on_kernel", json_boolean(info->flags & REGRSA_INFO_AGENT_ON_KERNEL)},
        {"init_on_free", json_boolean(regrsa_kernel_wipes_freed_memory())},
        {"needs_console", json_boolean(needs_console)},
        {"keys", keys},
        {0},
    };

    return rr_json_print(rr_json_object(fields));
}

static enum rr_exit run(const struct rr_call *call)
{
    struct state state = {0};

    if (!read_state(&state, call->config))
        return RR_EXIT_FAILURE;
    if (!rr_option(call, "json"))
        print_plain(&state);
    else if (!print_json(&state, call->config))
        return RR_EXIT_FAILURE;
    if (*state.vault_id && *state.unlocked_id && strcmp(state.vault_id, state.unlocked_id) != 0)
        rr_note("warning: the %s is unlocked with another vault than \"%s\"",
                state.socket_path ? "agent" : "device", state.vault_path);
    return RR_EXIT_OK;
}

const struct rr_command rr_command_status = {
    .name = "status",
    .summary = "show the backend, the engine and the vault",
    .usage = "[--json]",
    .description =
        "Show which backend, engine and vault the other commands would use, whether\n"
        "they are ready to sign, and how the master key is kept. For the kernel module\n"
        "or the agent, show whether it is locked and why, and its counts of operations,\n"
        "restarted steps and results that failed their check. With --json the agent\n"
        "also gives counts for each key. Needs no passphrase.\n",
    .options = (const struct rr_option[]){RR_OPTION_JSON, {0}},
    .run = run,
};

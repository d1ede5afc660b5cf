/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/status/status.h"
#include "cli/arguments.h"
#include "cli/io/report.h"
#include "cli/io/text.h"

#include <inttypes.h>
#include <string.h>

static void print_path(const char *label, const char *path)
{
    printf("%-13s", label);
    rr_print_text(stdout, path);
    putchar('\n');
}

static void print_backend_in_use(const struct rr_state *state)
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

static void print_plain(const struct rr_state *state)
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

/* Whether the backend answers, and holds the master key. */
static bool check(const struct rr_state *state)
{
    if (*state->error)
        return false;
    if (state->info.backend == REGRSA_BACKEND_PROCESS)
        return rr_refuse(
            "--check is for the kernel module and the agent; try \"regrsa doctor\"",
            "nothing is unlocked: on the process backend, each program opens the vault");
    return state->info.lock_reason == REGRSA_UNLOCKED ||
           rr_refuse("run \"regrsa unlock\" as root", "the %s is locked: %s",
                     state->socket_path ? "agent" : "device",
                     regrsa_lock_reason_message(state->info.lock_reason));
}

static enum rr_exit run(const struct rr_call *call)
{
    const bool as_json = rr_option(call, "json"), as_metrics = rr_option(call, "prometheus");
    const bool checks = rr_option(call, "check");
    struct rr_state state = {0};

    if (as_json && as_metrics) {
        rr_refuse_usage(call, "--json and --prometheus exclude each other");
        return RR_EXIT_USAGE;
    }

    /* Metrics that say "down" must replace the old ones, so to print them is a success. */
    bool succeeded = rr_read_state(&state, call->config, as_json || as_metrics) || as_metrics;
    if (as_json)
        succeeded &= rr_print_state_json(&state, call->config);
    else if (as_metrics)
        succeeded &= rr_print_metrics(&state, call->config);
    else if (succeeded && !checks)
        print_plain(&state);
    json_decref(state.keys);
    if (state.mismatch)
        rr_note("warning: the %s does not match \"%s\": %s", state.socket_path ? "agent" : "device",
                state.vault_path, state.mismatch);
    return rr_exit_status(succeeded && (!checks || check(&state)));
}

const struct rr_command rr_command_status = {
    .name = "status",
    .summary = "show the backend, the engine and the vault",
    .usage = "[--check] [--json | --prometheus]",
    .description =
        "Show which backend, engine and vault the other commands would use, whether\n"
        "they are ready to sign, and how the master key is kept. For the kernel module\n"
        "or the agent, show whether it is locked and why, and its counts of operations,\n"
        "restarted steps and results that failed their check. With --json the agent\n"
        "also gives counts for each key. Needs no passphrase.\n",
    .options =
        (const struct rr_option[]){
            {.name = "check",
             .help = "exit with 0 only if the module or the agent\nanswers and is unlocked"},
            RR_OPTION_JSON,
            {.name = "prometheus",
             .help = "print metrics for node_exporter's textfile\ncollector, with each "
                     "certificate's expiry"},
            {0}},
    .run = run,
};

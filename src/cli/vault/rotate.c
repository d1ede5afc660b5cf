// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "rotate.h"

#include "cli/io/report.h"
#include "cli/move/lock.h"
#include "cli/move/machine_keys.h"
#include "cli/move/move.h"
#include "holder.h"
#include "lib/private/machine.h"
#include "lib/private/rotation.h"
#include "slot_list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct job {
    const struct rr_call *call;
    regrsa_rotation rotation;
    struct rr_account account;
    bool has_moved_all;
};

static void announce(void *user, const regrsa_slot_list *list)
{
    (void)user;
    for (const regrsa_slot *slot = list->slots; slot < list->slots + list->count; slot++)
        rr_note("the new master key will be encrypted to the slot \"%s\" (%s)", slot->name,
                rr_slot_kind_name(slot->kind));
}

static regrsa_status check(void *user, const regrsa_key_mover *mover)
{
    const struct job *job = user;

    return rr_check_keys_to_move(job->call, mover);
}

static regrsa_status move(void *user, const regrsa_key_mover *mover)
{
    struct job *job = user;
    const size_t *counts = job->account.counts;

    job->has_moved_all = rr_move_keys(job->call, mover, &job->account);
    /* If no key was moved, as on a full disk or when all lie elsewhere, they go on working. */
    if ((job->rotation.makes_master_key || !job->has_moved_all || counts[RR_NOT_MOVED] > 0) &&
        counts[RR_MOVED] + counts[RR_ALREADY_MOVED] == 0)
        job->rotation.switches_backend = false;
    return REGRSA_OK;
}

/* Whether `path` is another file than the vault in use, with the same vault in it. */
static bool is_other_copy(const regrsa_config *config, const char *path)
{
    uint8_t ours[REGRSA_VAULT_ID_SIZE], theirs[REGRSA_VAULT_ID_SIZE];
    struct stat our_file, their_file;
    regrsa_config *other;

    if (stat(regrsa_config_get(config, REGRSA_SETTING_VAULT), &our_file) != 0 ||
        stat(path, &their_file) != 0 || !S_ISREG(our_file.st_mode) ||
        !S_ISREG(their_file.st_mode) ||
        (our_file.st_dev == their_file.st_dev && our_file.st_ino == their_file.st_ino) ||
        regrsa_config_new(&other) != REGRSA_OK)
        return false;

    const bool is_related = regrsa_config_set(other, REGRSA_SETTING_VAULT, path) == REGRSA_OK &&
                            regrsa_vault_read_id(other, theirs) == REGRSA_OK &&
                            regrsa_vault_read_id(config, ours) == REGRSA_OK &&
                            regrsa_vault_ids_are_related(ours, theirs);
    regrsa_config_free(other);
    return is_related;
}

static bool is_rehearsal(const regrsa_config *config)
{
    return is_other_copy(config, regrsa_config_get(NULL, REGRSA_SETTING_VAULT)) ||
           is_other_copy(config, regrsa_machine_vault()) ||
           is_other_copy(config, REGRSA_DEFAULT_VAULT);
}

/* The keys in service must not move to a master key that only a copy of the vault has. */
static bool may_rehearse(const regrsa_config *config)
{
    if (regrsa_config_source(config, REGRSA_SETTING_KEYS) <
        regrsa_config_source(config, REGRSA_SETTING_VAULT))
        return rr_refuse("copy the keys too, and name that directory with --keys",
                         "cannot move the machine's keys: \"%s\" is only a copy of its vault",
                         regrsa_config_get(config, REGRSA_SETTING_VAULT));
    rr_note("this is a copy of the machine's vault, so no module or agent will be switched");
    return true;
}

static void report_backend(const struct job *job)
{
    switch (job->rotation.backend) {
    case REGRSA_BACKEND_SWITCHED:
        rr_note_holder(job->call->config, "gave the new master key to");
        break;
    case REGRSA_BACKEND_ON_RETIRED_KEY:
        rr_note_holder(job->call->config, "a retired master key is still in");
        break;
    case REGRSA_BACKEND_LEFT_LOCKED:
        rr_note_holder(job->call->config, "warning: no key works until \"regrsa unlock\" unlocks");
        break;
    default:
        break;
    }
}

static bool report(const struct job *job, bool finished)
{
    const size_t *counts = job->account.counts;
    const size_t left = counts[RR_NOT_MOVED],
                 all = left + counts[RR_MOVED] + counts[RR_ALREADY_MOVED];
    const char *vault = regrsa_config_get(job->call->config, REGRSA_SETTING_VAULT);

    if (job->rotation.makes_master_key && !job->rotation.wrote_vault)
        return false;
    if (job->rotation.wrote_vault)
        rr_note("\"%s\" has a new master key, and keeps the old one for keys that were missed",
                vault);
    report_backend(job);
    if (counts[RR_MOVED] > 0)
        rr_note("reload the programs that use these keys");
    if (job->rotation.wrote_vault)
        rr_note("make a new backup now: an older copy of the vault opens no key that was moved");
    if (!finished) {
        if (job->rotation.wrote_vault)
            rr_hint("no key is lost; \"regrsa rewrap\" finishes the rotation");
        return false;
    }
    if (left > 0)
        return rr_refuse("keep every backup; deal with each of them, and run \"regrsa rewrap\"",
                         "%zu of %zu files %s not moved", left, all, left == 1 ? "was" : "were");
    if (all == 0)
        rr_note("warning: no sealed key was found; move yours with \"regrsa rewrap PATH...\", and "
                "then run \"regrsa rewrap\"");
    return true;
}

static bool rotate(const struct rr_call *call, bool makes_master_key, bool takes_key_directory)
{
    const bool is_on_copy = takes_key_directory && is_rehearsal(call->config);

    if (is_on_copy && !may_rehearse(call->config))
        return false;

    struct job job = {
        .call = call,
        .rotation = {.makes_master_key = makes_master_key,
                     .switches_backend = takes_key_directory && !is_on_copy,
                     .announce = announce,
                     .check = check,
                     .move = move,
                     .user = &job},
    };
    const bool finished = rr_lock_for_moving(call) &&
                          rr_check(regrsa_rotate(call->config, &job.rotation),
                                   makes_master_key ? "cannot rotate" : "cannot move keys");
    const bool printed = rr_account_print(&job.account, call);
    const bool done = report(&job, finished && job.has_moved_all) && printed;

    rr_account_free(&job.account);
    return done;
}

static bool check_paths(const char *const *paths)
{
    for (; *paths; paths++) {
        if (access(*paths, F_OK) != 0)
            return rr_refuse_errno("cannot move keys: cannot find \"%s\"", *paths);
    }
    return true;
}

static bool finish_rotation(const struct rr_call *call)
{
    return rotate(call, false, true);
}

enum rr_exit rr_finish_rotation(const struct rr_call *call)
{
    if (!call->operand)
        return rr_exit_status(rr_with_machine_keys(call, finish_rotation));
    /* Moving a few named files must not cut off the keys that are still to be moved. */
    return rr_exit_status(check_paths(call->operands) && rotate(call, false, false));
}

static bool start_rotation(const struct rr_call *call)
{
    return check_paths(call->operands) && rotate(call, true, true);
}

static enum rr_exit run(const struct rr_call *call)
{
    return rr_exit_status(rr_with_machine_keys(call, start_rotation));
}

const struct rr_command rr_command_rotate = {
    .name = "rotate",
    .summary = "make a new master key, and move the sealed keys to it",
    .usage = "[OPTION]... [PATH]...",
    .description =
        "Give the vault a new master key, and move to it the sealed keys in the key\n"
        "directory, in each PATH and, for the machine's own vault, in the places that\n"
        "scan searches. Every slot keeps working. If this machine's module or agent is\n"
        "unlocked with the vault, it is switched to the new key. Afterwards, reload the\n"
        "programs that use the keys, and make a new backup.\n\n"
        "The vault keeps its old master keys, so no key is lost, even if the command is\n"
        "killed or misses one. \"regrsa rewrap\" moves those that are left.\n",
    .example = "regrsa rotate /srv/site/key.pem",
    .operand = "PATH",
    .operand_is_optional = true,
    .operand_repeats = true,
    .operand_is_key = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options = (const struct rr_option[]){RR_OPTION_JSON, {0}},
    .run = run,
};

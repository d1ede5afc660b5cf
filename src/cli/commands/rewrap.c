/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/report.h"
#include "cli/move/lock.h"
#include "cli/move/machine_keys.h"
#include "cli/move/move.h"
#include "cli/vault/rotate.h"

struct rewrapping {
    const struct rr_call *call;
    bool was_checked;
    struct rr_account account;
};

/* The first mover has no master keys, so that no passphrase is asked for in vain. */
static regrsa_status use_mover(void *user, const regrsa_key_mover *mover)
{
    struct rewrapping *job = user;
    const regrsa_status status =
        job->was_checked ? REGRSA_OK : rr_check_keys_to_move(job->call, mover);

    job->was_checked = true;
    if (status != REGRSA_OK)
        return status;
    return rr_move_keys(job->call, mover, &job->account) ? REGRSA_OK : REGRSA_ERR_CANCELLED;
}

static bool require_all_moved(const struct rr_account *account)
{
    const size_t left = account->counts[RR_NOT_MOVED];
    const size_t all = left + account->counts[RR_MOVED] + account->counts[RR_ALREADY_MOVED];

    if (left > 0)
        return rr_refuse("keep both vaults; deal with each file that was not moved, and run the "
                         "same command again",
                         "%zu of %zu files %s not moved", left, all, left == 1 ? "was" : "were");
    return all > 0 || rr_refuse("name the files, or a directory that holds them",
                                "cannot move keys: no sealed key was found");
}

static bool rewrap(const struct rr_call *call)
{
    struct rewrapping job = {.call = call};
    const bool finished =
        rr_lock_for_moving(call) &&
        rr_check(regrsa_rewrap_with(call->config, rr_option(call, "to"), use_mover, &job),
                 "cannot move keys");
    const bool done =
        rr_account_print(&job.account, call) && finished && require_all_moved(&job.account);

    if (done && job.account.counts[RR_MOVED] > 0)
        rr_note("the moved keys work only with \"%s\": make it the vault in use, then lock and "
                "unlock the module or the agent",
                rr_option(call, "to"));
    rr_account_free(&job.account);
    return done;
}

static enum rr_exit run(const struct rr_call *call)
{
    if (!rr_option(call, "to"))
        return rr_option_absent(call, "new-passphrase-file", "--to") ? rr_finish_rotation(call)
                                                                     : RR_EXIT_USAGE;
    return rr_exit_status(call->operand ? rewrap(call) : rr_with_machine_keys(call, rewrap));
}

const struct rr_command rr_command_rewrap = {
    .name = "rewrap",
    .summary = "move sealed keys to the newest master key, or another vault",
    .usage = "[--to VAULT] [OPTION]... [PATH]...",
    .description =
        "Move the sealed keys in each PATH, a key or a directory, from the vault in use\n"
        "to VAULT. With no PATH, move those in the key directory and, for the machine's\n"
        "own vault, in the places that scan searches. Each file keeps its owner, its mode\n"
        "and whatever else it holds. Needs both vaults' passphrases.\n\n"
        "A file that cannot be moved is named with the reason, and the command fails.\n"
        "Even if it is killed, every key works with one of the two vaults, and running it\n"
        "again moves the rest. Keep the old vault: backups and copies still need it.\n\n"
        "Without --to, finish a rotation: move keys from the vault's retired master keys\n"
        "to its present one. With no PATH, also switch the module or the agent to it.\n",
    .example = "regrsa init --vault /etc/regrsa/vault.new\n"
               "  regrsa rewrap --to /etc/regrsa/vault.new /etc/regrsa /etc/haproxy/site.pem",
    .operand = "PATH",
    .operand_is_optional = true,
    .operand_repeats = true,
    .operand_is_key = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "to", .value = "VAULT", .help = "the new vault"},
            {.name = "new-passphrase-file",
             .value = "FILE",
             .help = "read the new vault's passphrase from FILE"},
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};

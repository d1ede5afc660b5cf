// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "move.h"

#include "cli/interruption.h"
#include "cli/io/input.h"
#include "cli/io/report.h"
#include "lib/private/file_update.h"
#include "obstacles.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RETRIES = 3, MAX_SEARCHES = 8 };

/* One search, and the moves that follow it. */
struct round {
    const struct rr_call *call;
    const regrsa_key_mover *mover;
    struct rr_account *account;
    struct rr_key_search search;
    bool may_write, may_retry;
    bool needs_master_keys;
    bool saw_change; /* so the search is out of date */
};

static bool leave(struct round *round, const struct rr_found_file *file, const char *reason)
{
    return !rr_interrupted() && rr_account_record(round->account, file, RR_NOT_MOVED, reason);
}

static bool save(struct round *round, const struct rr_found_file *file,
                 const struct rr_contents *old, const regrsa_rewrap_file *moved)
{
    const regrsa_status status =
        regrsa_update_file(file->real_path, old->data, old->size, moved->data, moved->size);
    const char *remark = file->status.st_nlink > 1 ? "it is no longer a hard link" : NULL;

    round->saw_change |= status == REGRSA_OK || (status == REGRSA_ERR_BUSY && round->may_retry);
    return status == REGRSA_OK ? rr_account_record(round->account, file, RR_MOVED, remark)
                               : leave(round, file, regrsa_error_detail());
}

static bool move_copy(struct round *round, const struct rr_found_file *file,
                      const struct rr_contents *old, regrsa_rewrap_file *copy)
{
    const regrsa_status status = regrsa_move_keys_in(round->mover, copy);

    if (status != REGRSA_OK && status != REGRSA_ERR_LOCKED)
        return leave(round, file, regrsa_error_detail());
    if (copy->moved == 0)
        return rr_account_record(round->account, file, RR_ALREADY_MOVED, NULL);

    const char *obstacle = rr_obstacle_to_moving(round->call, &round->search, file);
    if (obstacle)
        return leave(round, file, obstacle);
    round->needs_master_keys |= status == REGRSA_ERR_LOCKED;
    if (status == REGRSA_ERR_LOCKED || !round->may_write)
        return leave(round, file, "it was written while this command ran");
    return save(round, file, old, copy);
}

static bool move_file(struct round *round, const struct rr_found_file *file)
{
    struct rr_contents old, copy;

    if (!rr_read_contents(&old, file->real_path, REGRSA_MAX_FILE_SIZE)) {
        round->saw_change |= round->may_retry;
        return leave(round, file, "it could not be read");
    }
    copy = (struct rr_contents){malloc(old.size + 1), old.size};
    if (copy.data)
        memcpy(copy.data, old.data, old.size);
    const bool done = copy.data
                          ? move_copy(round, file, &old,
                                      &(regrsa_rewrap_file){file->path, copy.data, copy.size, 0})
                          : leave(round, file, strerror(errno));
    rr_contents_free(&copy);
    rr_contents_free(&old);
    return done;
}

static bool visit(struct round *round, const struct rr_found_file *file)
{
    switch (file->kind) {
    case RR_FILE_WITH_KEYS:
    case RR_FILE_BACKUP:
        return move_file(round, file);
    case RR_FILE_SKIPPED:
        return rr_account_record(round->account, file, RR_SKIPPED, file->reason);
    case RR_FILE_BLOCKED:
        return leave(round, file, file->reason);
    default:
        return true;
    }
}

static bool run_round(struct round *round)
{
    const struct rr_call *call = round->call;
    regrsa_backend unused;

    /* While regrsa.conf is bad, the key directory is only the default one. */
    if (!rr_check(regrsa_config_backend(call->config, &unused), "cannot move keys"))
        return false;
    rr_account_reset(round->account);

    bool done = rr_search_for_keys(&round->search, call->operands);
    for (size_t i = 0; done && i < round->search.count; i++)
        done = visit(round, &round->search.files[i]);
    rr_key_search_free(&round->search);
    return done;
}

regrsa_status rr_check_keys_to_move(const struct rr_call *call, const regrsa_key_mover *mover)
{
    struct rr_account account = {0};
    struct round round = {.call = call, .mover = mover, .account = &account};
    const bool done = run_round(&round);

    rr_account_free(&account);
    if (!done)
        return REGRSA_ERR_CANCELLED;
    return round.needs_master_keys ? REGRSA_ERR_LOCKED : REGRSA_OK;
}

bool rr_move_keys(const struct rr_call *call, const regrsa_key_mover *mover,
                  struct rr_account *account)
{
    /* The account is that of a search after which nothing was written. */
    for (int searches = 1; !account->is_complete; searches++) {
        struct round round = {.call = call,
                              .mover = mover,
                              .account = account,
                              .may_write = searches < MAX_SEARCHES,
                              .may_retry = searches <= MAX_RETRIES};

        if (!run_round(&round))
            return false;
        account->without_keys = round.search.without_keys;
        account->is_complete = !round.saw_change;
    }
    return true;
}

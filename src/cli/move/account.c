// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "account.h"

#include "cli/arguments.h"
#include "cli/io/report.h"
#include "cli/io/text.h"

#define OUT_OF_MEMORY "cannot list the files: out of memory"

enum { OUTCOME, PATH, REASON };

static const char *const headings[RR_OUTCOMES] = {"moved", "already moved", "skipped", "NOT MOVED"};

static enum rr_outcome outcome_of(const json_t *entry)
{
    return (enum rr_outcome)json_integer_value(json_array_get(entry, OUTCOME));
}

static const char *text_of(const json_t *entry, size_t field)
{
    return json_string_value(json_array_get(entry, field));
}

static void print_line(const json_t *entry)
{
    printf("%-15s", headings[outcome_of(entry)]);
    rr_print_text(stdout, text_of(entry, PATH));
    if (text_of(entry, REASON)) {
        printf(": ");
        rr_print_text(stdout, text_of(entry, REASON));
    }
    putchar('\n');
    (void)fflush(stdout);
}

bool rr_account_start(struct rr_account *account, const struct rr_call *call)
{
    *account = (struct rr_account){json_object(), rr_option(call, "json") != NULL};
    return account->files || rr_refuse(NULL, OUT_OF_MEMORY);
}

void rr_account_free(struct rr_account *account)
{
    json_decref(account->files);
}

bool rr_account_record(struct rr_account *account, const struct rr_found_file *file,
                       enum rr_outcome outcome, const char *reason)
{
    if (outcome == RR_ALREADY_MOVED && json_object_get(account->files, file->real_path))
        return true;

    json_t *entry =
        json_pack("[i, o, o]", outcome, json_string_nocheck(file->path), rr_json_text(reason));
    if (json_object_set_new_nocheck(account->files, file->real_path, entry) != 0)
        return rr_refuse(NULL, OUT_OF_MEMORY);
    if (outcome == RR_MOVED && !account->is_json)
        print_line(entry);
    return true;
}

void rr_account_reset(struct rr_account *account)
{
    const char *real_path;
    json_t *entry;
    void *next;

    json_object_foreach_safe(account->files, next, real_path, entry)
    {
        if (outcome_of(entry) != RR_MOVED)
            json_object_del(account->files, real_path);
    }
}

/* Counts the files with this outcome, adds them to `list` and `reasons`, and prints their lines. */
static bool list_outcome(const struct rr_account *account, enum rr_outcome outcome, size_t *count,
                         json_t *list, json_t *reasons)
{
    const char *real_path;
    json_t *entry;
    bool listed = true;

    json_object_foreach(account->files, real_path, entry)
    {
        if (outcome_of(entry) != outcome)
            continue;
        ++*count;
        if (!account->is_json && outcome != RR_MOVED)
            print_line(entry);

        json_t *path = rr_json_text(text_of(entry, PATH));
        if (text_of(entry, REASON))
            listed &=
                !json_object_set(reasons, json_string_value(path), json_array_get(entry, REASON));
        listed &= !json_array_append_new(list, path);
    }
    return listed;
}

bool rr_account_print(const struct rr_account *account, size_t without_keys,
                      struct rr_move_totals *totals)
{
    json_t *lists[RR_OUTCOMES], *reasons = json_object();
    size_t counts[RR_OUTCOMES] = {0};
    bool listed = true;

    for (enum rr_outcome outcome = 0; outcome < RR_OUTCOMES; outcome++) {
        lists[outcome] = json_array();
        listed &= list_outcome(account, outcome, &counts[outcome], lists[outcome], reasons);
    }
    *totals =
        (struct rr_move_totals){counts[RR_MOVED], counts[RR_ALREADY_MOVED], counts[RR_NOT_MOVED]};

    json_t *all = rr_json_object((const struct rr_json_field[]){
        {"moved", lists[RR_MOVED]},
        {"already_moved", lists[RR_ALREADY_MOVED]},
        {"not_moved", lists[RR_NOT_MOVED]},
        {"skipped", lists[RR_SKIPPED]},
        {"reasons", reasons},
        {"files_without_keys", json_integer((json_int_t)without_keys)},
        {0},
    });
    if (account->is_json && listed)
        return rr_json_print(all);
    json_decref(all);
    if (!account->is_json && without_keys > 0)
        printf("%-15s%zu other %s\n", "no sealed key", without_keys,
               without_keys == 1 ? "file" : "files");
    (void)fflush(stdout);
    return listed || rr_refuse(NULL, OUT_OF_MEMORY);
}

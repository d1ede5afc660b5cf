// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "account.h"

#include "cli/arguments.h"
#include "cli/io/report.h"
#include "cli/io/text.h"

#define OUT_OF_MEMORY "cannot list the files: out of memory"

enum { OUTCOME, PATH, REASON };

static enum rr_outcome outcome_of(const json_t *entry)
{
    return (enum rr_outcome)json_integer_value(json_array_get(entry, OUTCOME));
}

static const char *text_of(const json_t *entry, size_t field)
{
    return json_string_value(json_array_get(entry, field));
}

bool rr_account_record(struct rr_account *account, const struct rr_found_file *file,
                       enum rr_outcome outcome, const char *reason)
{
    const json_t *earlier = json_object_get(account->files, file->real_path);

    if (earlier && outcome == RR_ALREADY_MOVED)
        return true;
    if (earlier)
        account->counts[outcome_of(earlier)]--;
    account->counts[outcome]++;
    if (!account->files)
        account->files = json_object();

    /* A path need not be UTF-8. */
    json_t *entry =
        json_pack("[i, o, o]", outcome, json_string_nocheck(file->path), rr_json_text(reason));
    return json_object_set_new_nocheck(account->files, file->real_path, entry) == 0 ||
           rr_refuse(NULL, OUT_OF_MEMORY);
}

void rr_account_reset(struct rr_account *account)
{
    const char *real_path;
    json_t *entry;
    void *next;

    json_object_foreach_safe(account->files, next, real_path, entry)
    {
        if (outcome_of(entry) != RR_MOVED) {
            account->counts[outcome_of(entry)]--;
            json_object_del(account->files, real_path);
        }
    }
}

static void print_lines(const struct rr_account *account, enum rr_outcome outcome)
{
    static const char *const headings[] = {"moved", "already moved", "skipped", "NOT MOVED"};
    const char *real_path;
    json_t *entry;

    json_object_foreach(account->files, real_path, entry)
    {
        if (outcome_of(entry) != outcome)
            continue;
        printf("%-15s", headings[outcome]);
        rr_print_text(stdout, text_of(entry, PATH));
        if (text_of(entry, REASON)) {
            printf(": ");
            rr_print_text(stdout, text_of(entry, REASON));
        }
        putchar('\n');
    }
}

static bool print_json(const struct rr_account *account)
{
    static const char *const lists[] = {"moved", "already_moved", "skipped", "not_moved"};
    json_t *all =
        json_pack("{s:[], s:[], s:[], s:[], s:{}, s:I}", lists[0], lists[1], lists[2], lists[3],
                  "reasons", "files_without_keys", (json_int_t)account->without_keys);
    const char *real_path;
    json_t *entry;
    bool listed = true;

    json_object_foreach(account->files, real_path, entry)
    {
        json_t *path = rr_json_text(text_of(entry, PATH));

        if (text_of(entry, REASON))
            listed &= !json_object_set(json_object_get(all, "reasons"), json_string_value(path),
                                       json_array_get(entry, REASON));
        listed &= !json_array_append_new(json_object_get(all, lists[outcome_of(entry)]), path);
    }
    if (!listed)
        json_decref(all);
    return rr_json_print(listed ? all : NULL);
}

bool rr_account_print(const struct rr_account *account, const struct rr_call *call)
{
    bool printed = true;

    if (!account->is_complete && account->counts[RR_MOVED] == 0)
        return true;
    if (rr_option(call, "json")) {
        printed = print_json(account);
    } else {
        for (enum rr_outcome outcome = 0; outcome < RR_OUTCOMES; outcome++)
            print_lines(account, outcome);
        if (account->without_keys > 0)
            printf("%-15s%zu other %s\n", "no sealed key", account->without_keys,
                   account->without_keys == 1 ? "file" : "files");
    }
    (void)fflush(stdout);
    if (!account->is_complete)
        rr_note("stopped before the end, so other keys may be left; keep every vault");
    return printed;
}

void rr_account_free(struct rr_account *account)
{
    json_decref(account->files);
}

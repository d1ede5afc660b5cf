/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/io/report.h"
#include "cli/io/text.h"
#include "facts.h"

/* The name comes last, so that none can upset the columns. A precision cuts a value short. */
#define COLUMNS "  %-16.16s  %-8.8s  %-10.10s  %-16s  "

struct listing {
    json_t *keys, *errors; /* both NULL for plain output, which is printed as it is found */
};

static void print_row(const json_t *facts, const char *name)
{
    const char *expires = rr_fact(json_object_get(facts, "certificate"), "expires");

    printf("%-7s  %4d" COLUMNS, rr_fact(facts, "type"),
           (int)json_integer_value(json_object_get(facts, "bits")), rr_fact(facts, "fingerprint"),
           rr_fact(facts, "vault_id"), expires ? expires : "-", rr_certificate_state(facts));
    rr_print_text(stdout, name);
    putchar('\n');
    if (rr_fact(facts, "certificate_error"))
        rr_note("warning: %s", rr_fact(facts, "certificate_error"));
}

static bool append(json_t *array, json_t *value)
{
    return json_array_append_new(array, value) == 0 ||
           rr_refuse(NULL, "cannot list the keys: out of memory");
}

static bool list_broken_key(const struct listing *listing, const char *name, const char *path)
{
    if (listing->errors)
        return append(listing->errors,
                      json_pack("{s:o, s:o, s:o}", "name", rr_json_text(name), "path",
                                rr_json_text(path), "error", rr_json_text(regrsa_error_detail())));
    rr_note("warning: left out the key \"%s\": %s", name, regrsa_error_detail());
    return true;
}

static bool list_key(const struct listing *listing, const char *name, const char *path)
{
    regrsa_entry *entry;

    if (regrsa_entry_read(&entry, path) != REGRSA_OK)
        return !rr_interrupted() && list_broken_key(listing, name, path);
    json_t *facts = rr_key_facts(entry, name, path);
    regrsa_entry_free(entry);

    if (!facts)
        return false;
    if (listing->keys)
        return append(listing->keys, facts);
    print_row(facts, name);
    json_decref(facts);
    return true;
}

static bool list_keys(const struct listing *listing, const regrsa_directory *directory)
{
    for (size_t i = 0; i < regrsa_directory_count(directory); i++)
        if (rr_interrupted() || !list_key(listing, regrsa_directory_name(directory, i),
                                          regrsa_directory_path(directory, i)))
            return false;
    return true;
}

static bool print_json(const regrsa_directory *directory, const char *path)
{
    const struct listing listing = {json_array(), json_array()};
    json_t *all = json_pack("{s:o, s:o, s:o}", "directory", rr_json_text(path), "keys",
                            listing.keys, "errors", listing.errors);

    if (!all || list_keys(&listing, directory))
        return rr_json_print(all);
    json_decref(all);
    return false;
}

static bool print_plain(const regrsa_directory *directory, const char *path)
{
    if (regrsa_directory_count(directory) == 0)
        rr_note("\"%s\" has no file that is named NAME.key", path);
    else
        printf("TYPE     BITS" COLUMNS "NAME\n", "FINGERPRINT", "VAULT", "EXPIRES", "CERTIFICATE");
    return list_keys(&(struct listing){0}, directory);
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *path = regrsa_config_get(call->config, REGRSA_SETTING_KEYS);
    regrsa_directory *directory;

    if (!rr_check(regrsa_directory_open(&directory, call->config), "cannot list the keys"))
        return RR_EXIT_FAILURE;
    bool done =
        rr_option(call, "json") ? print_json(directory, path) : print_plain(directory, path);
    regrsa_directory_close(directory);
    return rr_exit_status(done);
}

const struct rr_command rr_command_list = {
    .name = "list",
    .summary = "list the keys in the key directory",
    .usage = "[--keys DIR] [--json]",
    .description =
        "List each NAME.key in the key directory: its size, the start of its fingerprint\n"
        "and of its vault's id, when its certificate NAME.crt expires, and whether that\n"
        "matches the key. A file that cannot be used gets a warning. The PKCS#11 module\n"
        "shows the same keys. Needs no vault and no passphrase.\n",
    .options = (const struct rr_option[]){RR_OPTION_JSON, {0}},
    .run = run,
};

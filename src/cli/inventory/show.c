/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/arguments.h"
#include "cli/io/input.h"
#include "cli/io/inspect.h"
#include "cli/io/report.h"
#include "cli/io/text.h"
#include "facts.h"

#include <string.h>
#include <sys/stat.h>

#define CANNOT_SHOW "cannot show \"%s\""

static void print_line(const char *heading, const char *text)
{
    if (!text)
        return;
    printf("%-15s", heading);
    rr_print_text(stdout, text);
    putchar('\n');
}

static void print_restrictions(const json_t *restrictions)
{
    printf("restrictions:  %s", json_is_null(restrictions) ? "none" : "PSS signatures only");
    if (rr_fact(restrictions, "hash"))
        printf(", with %s, MGF1 with %s, and at least %d bytes of salt",
               rr_fact(restrictions, "hash"), rr_fact(restrictions, "mgf1"),
               (int)json_integer_value(json_object_get(restrictions, "min_salt_length")));
    putchar('\n');
}

static void print_plain(const json_t *facts)
{
    const json_t *certificate = json_object_get(facts, "certificate");
    const char *uri = rr_fact(facts, "uri");

    print_line("name:", rr_fact(facts, "name"));
    print_line("file:", rr_fact(facts, "path"));
    print_line("type:", rr_fact(facts, "type"));
    printf("size:          %d bits\n", (int)json_integer_value(json_object_get(facts, "bits")));
    print_line("fingerprint:", rr_fact(facts, "fingerprint"));
    print_line("vault id:", rr_fact(facts, "vault_id"));
    print_restrictions(json_object_get(facts, "restrictions"));
    print_line("URI:", uri ? uri : "none, since the key is not in the key directory");
    print_line("certificate:", rr_certificate_state(facts));
    print_line("  error:", rr_fact(facts, "certificate_error"));
    print_line("  subject:", rr_fact(certificate, "subject"));
    print_line("  issuer:", rr_fact(certificate, "issuer"));
    print_line("  expires:", rr_fact(certificate, "expires"));
}

static bool show(const struct rr_call *call, const char *name, const char *path)
{
    regrsa_entry *entry;

    if (!rr_check(regrsa_entry_read(&entry, path), CANNOT_SHOW, call->operand))
        return false;
    json_t *facts = rr_key_facts(entry, name, path);
    regrsa_entry_free(entry);

    if (!facts)
        return false;
    if (rr_option(call, "json"))
        return rr_json_print(facts);
    print_plain(facts);
    json_decref(facts);
    return true;
}

/* A file needs no key directory, but has a name and a URI if it is there. */
static bool show_file(const struct rr_call *call, const regrsa_directory *directory)
{
    for (size_t i = 0; directory && i < regrsa_directory_count(directory); i++)
        if (rr_is_read_from(call->operand, regrsa_directory_path(directory, i)))
            return show(call, regrsa_directory_name(directory, i),
                        regrsa_directory_path(directory, i));
    return show(call, NULL, call->operand);
}

static bool is_file(const char *operand)
{
    struct stat file;

    return strchr(operand, '/') || (stat(operand, &file) == 0 && S_ISREG(file.st_mode));
}

static void warn_of_namesake(const char *name, const char *path)
{
    struct rr_inspection found;

    if (is_file(name) && !rr_is_read_from(name, path) && rr_inspect_file(&found, name) &&
        found.has_sealed_key)
        rr_note("warning: showing the key of that name, where other commands would use \"./%s\"",
                name);
}

static enum rr_exit run(const struct rr_call *call)
{
    regrsa_directory *directory;
    regrsa_status status = regrsa_directory_open(&directory, call->config);
    size_t index = 0;
    bool done;

    if (status == REGRSA_OK)
        status = regrsa_directory_find(directory, &index, call->operand);
    if (status == REGRSA_OK)
        warn_of_namesake(call->operand, regrsa_directory_path(directory, index));
    if (status != REGRSA_OK && is_file(call->operand))
        done = show_file(call, directory);
    else
        done = rr_check(status, CANNOT_SHOW ": it is no file here", call->operand) &&
               show(call, call->operand, regrsa_directory_path(directory, index));
    regrsa_directory_close(directory);
    return rr_exit_status(done);
}

const struct rr_command rr_command_show = {
    .name = "show",
    .summary = "describe one sealed key",
    .usage = "KEY [--json]",
    .description = "Show a key's size, fingerprint, vault, restrictions, PKCS#11 URI and\n"
                   "certificate. KEY is a name in the key directory or, failing that, a sealed\n"
                   "key's file. Needs no vault and no passphrase.\n",
    .example = "regrsa show server",
    .operand = "KEY",
    .options = (const struct rr_option[]){RR_OPTION_JSON, {0}},
    .run = run,
};

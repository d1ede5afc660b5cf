/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Every key is moved in memory before any file is written, and each file is replaced in one step.
 */
#include "cli/arguments.h"
#include "cli/io/json.h"
#include "cli/io/key_search.h"
#include "cli/io/report.h"
#include "cli/io/text.h"

#include <regrsa_operator.h>

#include <stdlib.h>
#include <string.h>

/* The search keeps the files as they were read, and the library changes these copies. */
static bool copy_files(regrsa_rewrap_file *copies, const struct rr_key_search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        const struct rr_found_file *file = &search->files[i];

        copies[i] = (regrsa_rewrap_file){
            .name = file->path, .data = malloc(file->contents.size), .size = file->contents.size};
        if (!copies[i].data)
            return rr_refuse_errno("cannot read \"%s\"", file->path);
        memcpy(copies[i].data, file->contents.data, file->contents.size);
    }
    return true;
}

/* A prompt can stay open for long, and a certificate may have been renewed meanwhile. */
static bool is_unchanged(const struct rr_found_file *file)
{
    struct rr_contents now;

    if (!rr_read_contents(&now, file->real_path, REGRSA_MAX_FILE_SIZE))
        return false;
    bool same = now.size == file->contents.size && !memcmp(now.data, file->contents.data, now.size);
    rr_contents_free(&now);
    return same || rr_refuse(NULL, "cannot move \"%s\": it has changed meanwhile", file->path);
}

static bool save(const struct rr_found_file *file, const regrsa_rewrap_file *copy)
{
    return is_unchanged(file) &&
           rr_check(regrsa_write_file(file->real_path, copy->data, copy->size,
                                      REGRSA_WRITE_REPLACE | REGRSA_WRITE_KEEP_ACCESS),
                    "cannot move \"%s\"", file->path);
}

static void print_progress(const regrsa_rewrap_file *copy)
{
    printf("%-15s", copy->moved ? "moved" : "already moved");
    rr_print_text(stdout, copy->name);
    putchar('\n');
    (void)fflush(stdout);
}

static bool print_json(const regrsa_rewrap_file *copies, size_t done, size_t count)
{
    json_t *moved = json_array(), *already = json_array(), *left = json_array();
    bool listed = true;

    for (size_t i = 0; i < count; i++) {
        json_t *list = i < done ? moved : left;

        listed &=
            !json_array_append_new(copies[i].moved ? list : already, rr_json_text(copies[i].name));
    }
    json_t *all =
        json_pack("{s:o, s:o, s:o}", "moved", moved, "already_moved", already, "not_moved", left);
    if (!listed)
        json_decref(all);
    return rr_json_print(listed ? all : NULL);
}

static bool save_all(const struct rr_call *call, const struct rr_key_search *search,
                     const regrsa_rewrap_file *copies)
{
    size_t done = 0;

    for (; done < search->count; done++) {
        if (copies[done].moved && !save(&search->files[done], &copies[done]))
            break;
        if (!rr_option(call, "json"))
            print_progress(&copies[done]);
    }
    if (done < search->count)
        rr_note("stopped after %zu of %zu files; keep both vaults, and run the same command again",
                done, search->count);
    return (!rr_option(call, "json") || print_json(copies, done, search->count)) &&
           done == search->count;
}

static bool rewrap(const struct rr_call *call, const struct rr_key_search *search)
{
    if (search->count == 0)
        return rr_refuse("name the files, or a directory that holds them",
                         "cannot move keys: no sealed key was found");

    regrsa_rewrap_file *copies = calloc(search->count, sizeof *copies);
    if (!copies)
        return rr_refuse_errno("cannot move keys");
    bool done = copy_files(copies, search) &&
                rr_check(regrsa_rewrap(call->config, copies, search->count, rr_option(call, "to")),
                         "cannot move keys") &&
                save_all(call, search, copies);
    for (size_t i = 0; i < search->count; i++)
        rr_contents_free(&(struct rr_contents){copies[i].data, copies[i].size});
    free(copies);
    return done;
}

static enum rr_exit run(const struct rr_call *call)
{
    const char *key_directory[] = {regrsa_config_get(call->config, REGRSA_SETTING_KEYS), NULL};
    struct rr_key_search search;
    regrsa_backend unused;

    /* While regrsa.conf is bad, the key directory is only the default one. */
    if (!rr_check(regrsa_config_backend(call->config, &unused), "cannot move keys"))
        return RR_EXIT_FAILURE;
    bool done = rr_search_for_keys(&search, call->operand ? call->operands : key_directory) &&
                rewrap(call, &search);

    rr_key_search_free(&search);
    return rr_exit_status(done);
}

const struct rr_command rr_command_rewrap = {
    .name = "rewrap",
    .summary = "move sealed keys to another vault",
    .usage = "--to VAULT [OPTION]... [PATH]...",
    .description =
        "Move the sealed keys in each PATH, a file or a directory, from the vault in use\n"
        "to VAULT. The default PATH is the key directory. Each file keeps its owner, its\n"
        "mode and whatever else it holds. Needs both vaults' passphrases.\n\n"
        "If the command is interrupted, every key works with one of the two vaults, and\n"
        "running it again moves the rest.\n",
    .example = "regrsa init --vault /etc/regrsa/vault.new\n"
               "  regrsa rewrap --to /etc/regrsa/vault.new /etc/regrsa /etc/haproxy/site.pem",
    .operand = "PATH",
    .operand_is_optional = true,
    .operand_repeats = true,
    .handles_secrets = true,
    .vault_use = RR_VAULT_OPENED,
    .options =
        (const struct rr_option[]){
            {.name = "to", .value = "VAULT", .help = "the new vault", .required = true},
            {.name = "new-passphrase-file",
             .value = "FILE",
             .help = "read the new vault's passphrase from FILE"},
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};

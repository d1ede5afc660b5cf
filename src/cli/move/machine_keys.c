// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "machine_keys.h"

#include "cli/io/input.h"
#include "cli/io/inspect.h"
#include "cli/io/report.h"
#include "cli/scan/places.h"
#include "cli/scan/walk.h"
#include "key_search.h"
#include "lib/private/machine.h"
#include "lib/private/rotation.h"

#include <regrsa_directory.h>

#include <argz.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_MEMORY "cannot search for keys: out of memory"

struct search {
    uint8_t vault_id[REGRSA_VAULT_ID_SIZE];
    const char *key_directory;
    char *paths; /* an argz vector */
    size_t size;
};

static bool add(struct search *search, const char *path)
{
    return argz_add(&search->paths, &search->size, path) == 0 || rr_refuse(NULL, NO_MEMORY);
}

static bool has_vault_in(const char *directory)
{
    char path[PATH_MAX + sizeof "/vault"];
    struct rr_inspection found;

    (void)snprintf(path, sizeof path, "%s/vault", directory);
    return rr_inspect_file(&found, path) && found.has_vault;
}

/* One that a known program reads is in service, whatever the directories above it look like. */
static bool is_backup(const char *path)
{
    char part[PATH_MAX], *slash;

    if (rr_find_key_user(path))
        return rr_is_name_of_backup(strrchr(path, '/') + 1);
    for (memccpy(part, path, '\0', sizeof part); (slash = strrchr(part, '/')); *slash = '\0')
        if (rr_is_name_of_backup(slash + 1) || has_vault_in(part))
            return true;
    return false;
}

/* A file that is named is moved even if it is a backup. The key directory has its own search. */
static bool add_if_in_service(struct search *search, const char *path)
{
    char directory[PATH_MAX];

    if (realpath(search->key_directory, directory) && rr_path_is_within(path, directory))
        return true;
    if (!is_backup(path))
        return add(search, path);
    rr_note("warning: leaving \"%s\", which seems to be a backup; name it to have it moved", path);
    return true;
}

static bool visit(void *user, const char *path, bool may_repeat)
{
    struct search *search = user;
    struct rr_inspection found;
    regrsa_entry *entry;
    struct stat file;

    (void)may_repeat;
    if (stat(path, &file) != 0 || file.st_size > REGRSA_MAX_FILE_SIZE ||
        !rr_inspect_file(&found, path) || !found.has_sealed_key || !found.is_key_file ||
        regrsa_entry_read(&entry, path) != REGRSA_OK)
        return true;

    const bool is_ours = regrsa_vault_ids_are_related(
        search->vault_id, regrsa_public_key_vault_id(regrsa_entry_public(entry)));
    regrsa_entry_free(entry);
    return !is_ours || add_if_in_service(search, path);
}

static void pass_over(void *user, const char *path)
{
    (void)user, (void)path;
}

static bool add_keys_in_usual_places(struct search *search, const regrsa_config *config)
{
    glob_t places;

    if (regrsa_config_source(config, REGRSA_SETTING_KEYS) > REGRSA_SOURCE_FILE ||
        !rr_is_read_from(regrsa_machine_vault(), regrsa_config_get(config, REGRSA_SETTING_VAULT)) ||
        regrsa_vault_read_id(config, search->vault_id) != REGRSA_OK)
        return true;

    const bool searched =
        rr_find_usual_places(&places) && rr_walk_files(&(struct rr_walk){visit, pass_over, search},
                                                       (const char *const *)places.gl_pathv);
    globfree(&places);
    return searched;
}

static bool gather(struct search *search, const struct rr_call *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (!add(search, call->operands[i]))
            return false;
    if (!add_keys_in_usual_places(search, call->config))
        return false;
    /* A missing key directory is a mistake only if there is nothing else to search. */
    return (search->size > 0 && access(search->key_directory, F_OK) != 0 && errno == ENOENT) ||
           add(search, search->key_directory);
}

bool rr_with_machine_keys(const struct rr_call *call, bool (*run)(const struct rr_call *wider))
{
    struct search search = {.key_directory = regrsa_config_get(call->config, REGRSA_SETTING_KEYS)};
    struct rr_call wider = *call;
    char **operands = NULL;
    bool done = gather(&search, call);

    if (done) {
        wider.operand_count = argz_count(search.paths, search.size);
        operands = calloc(wider.operand_count + 1, sizeof *operands);
        done = operands || rr_refuse(NULL, NO_MEMORY);
    }
    if (operands) {
        argz_extract(search.paths, search.size, operands);
        wider.operands = (const char **)operands;
        wider.operand = operands[0];
        done = run(&wider);
    }
    free((void *)operands);
    free(search.paths);
    return done;
}

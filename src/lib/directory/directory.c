// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The names in the key directory. */
#include "entry.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/settings/conf_file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

struct listed {
    char *name;
    char *path; /* in the same allocation */
};

struct regrsa_directory {
    char *path;
    size_t count;
    struct listed keys[];
};

static int is_key_file(const struct dirent *file)
{
    return file->d_name[0] != '.' && rr_key_name_length(file->d_name) < strlen(file->d_name);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct listed *)one)->name, ((const struct listed *)other)->name);
}

static bool add(regrsa_directory *directory, const char *file)
{
    struct listed *key = &directory->keys[directory->count++];
    const size_t length = rr_key_name_length(file);

    key->name = malloc(length + strlen(directory->path) + strlen(file) + sizeof("/") + 1);
    if (!key->name)
        return false;
    key->path = mempcpy(key->name, file, length);
    *key->path++ = '\0';
    stpcpy(stpcpy(stpcpy(key->path, directory->path), "/"), file);
    return true;
}

/* Takes over `path`, and frees `files`. NULL if memory runs out. */
static regrsa_directory *collect(char *path, struct dirent **files, size_t count)
{
    regrsa_directory *directory = calloc(1, sizeof(*directory) + count * sizeof(struct listed));
    bool whole = directory != NULL;

    if (directory)
        directory->path = path;
    else
        free(path);
    for (size_t i = 0; i < count; i++) {
        whole = whole && add(directory, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    if (!whole) {
        regrsa_directory_close(directory);
        return NULL;
    }
    qsort(directory->keys, count, sizeof(struct listed), compare_names);
    return directory;
}

const char *regrsa_directory_setting(const regrsa_config *config)
{
    RR_KEEP_HOST_STATE;

    return rr_conf_file_check() == REGRSA_OK ? regrsa_config_get(config, REGRSA_SETTING_KEYS)
                                             : NULL;
}

regrsa_status regrsa_directory_open(regrsa_directory **directory, const regrsa_config *config)
{
    RR_KEEP_HOST_STATE;
    struct dirent **files;

    if (!directory)
        return rr_fail_null();
    *directory = NULL;
    RR_TRY(rr_conf_file_check());

    /* Files are read later, when the program may have another working directory. */
    const char *setting = regrsa_config_get(config, REGRSA_SETTING_KEYS);
    char *path = realpath(setting, NULL);
    const int count = path ? scandir(path, &files, is_key_file, NULL) : -1;
    if (count < 0) {
        const regrsa_status status = rr_fail_errno("cannot read the key directory \"%s\"", setting);

        free(path);
        return status;
    }
    *directory = collect(path, files, (size_t)count);
    return *directory ? REGRSA_OK : rr_fail_memory();
}

void regrsa_directory_close(regrsa_directory *directory)
{
    if (!directory)
        return;
    for (size_t i = 0; i < directory->count; i++)
        free(directory->keys[i].name);
    free(directory->path);
    free(directory);
}

size_t regrsa_directory_count(const regrsa_directory *directory)
{
    return directory->count;
}

const char *regrsa_directory_name(const regrsa_directory *directory, size_t index)
{
    return index < directory->count ? directory->keys[index].name : NULL;
}

const char *regrsa_directory_path(const regrsa_directory *directory, size_t index)
{
    return index < directory->count ? directory->keys[index].path : NULL;
}

regrsa_status regrsa_directory_find(const regrsa_directory *directory, size_t *index,
                                    const char *name)
{
    if (!directory || !index || !name)
        return rr_fail_null();

    const struct listed wanted = {.name = (char *)name};
    const struct listed *found =
        bsearch(&wanted, directory->keys, directory->count, sizeof(wanted), compare_names);
    if (!found)
        return rr_fail_hint(REGRSA_ERR_NOT_FOUND, "\"regrsa list\" shows the names",
                            "there is no key \"%s\" in \"%s\"", name, directory->path);
    *index = (size_t)(found - directory->keys);
    return REGRSA_OK;
}

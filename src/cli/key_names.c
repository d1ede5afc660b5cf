// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_names.h"

#include "cli/arguments.h"
#include "cli/io/input.h"
#include "cli/io/inspect.h"
#include "cli/io/public_key.h"
#include "cli/io/report.h"

#include <string.h>
#include <sys/stat.h>

/* A key is often named after what it signs, as in "regrsa sign -k app app". */
static bool is_usable_here(const struct rr_command *command, const char *path)
{
    struct rr_inspection found;
    struct stat file;

    if (stat(path, &file) != 0)
        return false;
    if (S_ISDIR(file.st_mode))
        return command->operand && strcmp(command->operand, "PATH") == 0;
    if (!S_ISREG(file.st_mode))
        return true;
    if (file.st_size > REGRSA_MAX_FILE_SIZE)
        return false;
    return !rr_inspect_file(&found, path) || (found.has_sealed_key && found.is_key_file) ||
           (command->key_may_be_public && rr_holds_public_key(path));
}

static void resolve(const struct rr_call *call, regrsa_directory **directory, const char **word)
{
    size_t index;

    if (strchr(*word, '/') || rr_is_standard_input(*word) ||
        (!*directory && regrsa_directory_open(directory, call->config) != REGRSA_OK) ||
        regrsa_directory_find(*directory, &index, *word) != REGRSA_OK)
        return;

    const char *path = regrsa_directory_path(*directory, index);
    if (rr_is_read_from(*word, path) || !is_usable_here(call->command, *word))
        *word = path;
    else
        rr_note("warning: using \"./%s\", not the key of that name, \"%s\"", *word, path);
}

void rr_resolve_key_names(struct rr_call *call, regrsa_directory **directory)
{
    /* A command that rewrites a file must not take another for it. */
    const bool takes_names = call->command->operand_is_key && !rr_option(call, "in-place");

    for (size_t i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].option->name, "key") == 0)
            resolve(call, directory, &call->given[i].value);
    for (size_t i = 0; takes_names && i < call->operand_count; i++)
        resolve(call, directory, &call->operands[i]);
    call->operand = call->operands[0];
}

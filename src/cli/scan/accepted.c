// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "accepted.h"

#include "cli/arguments.h"
#include "cli/io/input.h"
#include "cli/io/report.h"

#include <argz.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CANNOT_USE "cannot use the list \"%s\""
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A line may name a link. It then stands for the file that the link leads to now. */
static bool add_line(struct rr_accepted *list, char *line, size_t number)
{
    char real[PATH_MAX];

    line += strspn(line, BLANKS);
    for (char *end = strchr(line, '\0'); end > line && strchr(BLANKS "\r", end[-1]);)
        *--end = '\0';
    if (!*line || *line == '#')
        return true;
    if (*line != '/' && *line != '*')
        return rr_refuse("give a whole path or a pattern on each line; # begins a comment's line",
                         CANNOT_USE ": line %zu begins with neither / nor *", list->path, number);
    return argz_add(&list->patterns, &list->size, realpath(line, real) ? real : line) == 0 ||
           rr_refuse(NULL, CANNOT_USE ": out of memory", list->path);
}

static bool parse(struct rr_accepted *list, const struct rr_contents *file)
{
    char *rest = (char *)file->data;

    if (file->size > REGRSA_MAX_FILE_SIZE)
        return rr_refuse("use patterns", CANNOT_USE ": it is larger than 1 MiB", list->path);
    if (strlen(rest) != file->size)
        return rr_refuse("save it as UTF-8", CANNOT_USE ": it has a zero byte", list->path);
    if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);

    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (size_t number = 1; rest; number++)
        if (!add_line(list, strsep(&rest, line_end), number))
            return false;
    return true;
}

bool rr_accepted_read(struct rr_accepted *list, const struct rr_call *call)
{
    const char *named = rr_option(call, "accepted");
    const char *directory = regrsa_config_get(call->config, REGRSA_SETTING_KEYS);
    struct rr_contents file;

    *list = (struct rr_accepted){0};
    if (named)
        list->path = strdup(named);
    else if (asprintf(&list->path, "%s/accepted", directory) < 0)
        list->path = NULL;
    if (!list->path)
        return rr_refuse_errno("cannot scan");
    if (!named && access(list->path, F_OK) != 0 && errno == ENOENT)
        return true;

    const bool parsed =
        rr_read_contents(&file, list->path, REGRSA_MAX_FILE_SIZE) && parse(list, &file);
    rr_contents_free(&file);
    return parsed;
}

bool rr_is_accepted(const struct rr_accepted *list, const char *real_path)
{
    for (const char *line = NULL; (line = argz_next(list->patterns, list->size, line));)
        if (strcmp(line, real_path) == 0 || fnmatch(line, real_path, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

void rr_accepted_free(struct rr_accepted *list)
{
    free(list->path);
    free(list->patterns);
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "accepted.h"
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/interruption.h"
#include "cli/io/report.h"
#include "finding.h"
#include "walk.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each key is printed as it is found, so that memory does not grow with the tree. */
struct scan {
    bool as_json;
    struct rr_accepted accepted;
    void *linked; /* tsearch()'s tree of the files with keys that a link led to */
    size_t files, unreadable, keys_accepted, keys_left;
};

static void note_unreadable(struct scan *scan, const char *path, const char *cause)
{
    if (rr_interrupted() || rr_is_accepted(&scan->accepted, path))
        return;
    scan->unreadable++;
    rr_note("cannot scan \"%s\": %s", path, cause);
}

static void miss(void *user, const char *path)
{
    note_unreadable(user, path, strerror(errno));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool was_reported(struct scan *scan, const char *path, bool may_repeat)
{
    if (tfind(path, &scan->linked, compare_paths))
        return true;

    char *copy = may_repeat ? strdup(path) : NULL;
    if (copy && !tsearch(copy, &scan->linked, compare_paths))
        free(copy); /* at worst it is listed again */
    return false;
}

static bool print(struct scan *scan, const struct rr_finding *finding)
{
    if (!scan->as_json) {
        rr_print_finding(finding);
        return true;
    }
    json_t *value = rr_finding_json(finding);

    printf("%s\n    ", scan->keys_accepted + scan->keys_left > 0 ? "," : "");
    const bool printed = value && json_dumpf(value, stdout, JSON_ENSURE_ASCII) == 0;
    json_decref(value);
    return printed || ferror(stdout) || rr_refuse(NULL, "cannot write JSON: out of memory");
}

static bool report(struct scan *scan, struct rr_finding finding)
{
    const regrsa_survey *survey = finding.survey;

    finding.user = rr_find_key_user(finding.path);
    finding.is_accepted = rr_is_accepted(&scan->accepted, finding.path) ||
                          (finding.user && finding.user->need == RR_NEEDED_WHILE_LOCKED);
    for (size_t i = 0; i < survey->count; i++) {
        static const regrsa_found_key only_counted;

        finding.key = i < REGRSA_SURVEY_KEYS ? &survey->keys[i] : &only_counted;
        if (!print(scan, &finding))
            return false;
        ++*(finding.is_accepted ? &scan->keys_accepted : &scan->keys_left);
    }
    return !ferror(stdout);
}

static bool visit(void *user, const char *path, bool may_repeat)
{
    /* Something else may have taken the file's place since it was listed. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW);
    struct scan *scan = user;
    regrsa_survey survey;
    struct stat file;

    survey.count = 0;
    if (fd < 0 || fstat(fd, &file) != 0) {
        if (errno != ENOENT)
            miss(scan, path);
    } else if (S_ISREG(file.st_mode)) {
        scan->files++;
        if (regrsa_survey_file(&survey, fd) != REGRSA_OK)
            note_unreadable(scan, path, regrsa_error_detail());
    }
    if (fd >= 0)
        close(fd);
    return survey.count == 0 || was_reported(scan, path, may_repeat) ||
           report(scan, (struct rr_finding){.path = path, .file = &file, .survey = &survey});
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool conclude(const struct scan *scan)
{
    const bool is_clean = scan->keys_left == 0 && scan->unreadable == 0;

    if (scan->as_json)
        printf("\n  ],\n  \"files\": %zu,\n  \"unreadable\": %zu,\n  \"clean\": %s\n}\n",
               scan->files, scan->unreadable, is_clean ? "true" : "false");
    else if (is_clean)
        printf("no %sclear key in %zu file%s\n", scan->keys_accepted > 0 ? "other " : "",
               scan->files, plural(scan->files));
    (void)fflush(stdout);
    if (scan->keys_accepted + scan->keys_left > 0)
        rr_warn_of_freed_key();
    if (scan->unreadable > 0)
        rr_note("%zu path%s could not be scanned, and may hold keys", scan->unreadable,
                plural(scan->unreadable));
    if (scan->keys_left > 0) {
        rr_note("%zu private key%s not sealed", scan->keys_left,
                scan->keys_left == 1 ? " is" : "s are");
        rr_hint("to accept one as it is, add its path to \"%s\"", scan->accepted.path);
    }
    return is_clean;
}

static bool scan_paths(struct scan *scan, const char *const *paths)
{
    if (scan->as_json)
        printf("{\n  \"keys\": [");
    return rr_walk_files(&(struct rr_walk){visit, miss, scan}, paths) && conclude(scan);
}

/* A mistyped path is refused before the long part, and before any output. */
static bool check_paths(const char *const *paths)
{
    struct stat file;

    for (; *paths; paths++)
        if (stat(*paths, &file) != 0)
            return rr_refuse_errno("cannot scan \"%s\"", *paths);
    return true;
}

static enum rr_exit run(const struct rr_call *call)
{
    struct scan scan = {.as_json = rr_option(call, "json") != NULL};
    glob_t places = {0};

    const bool is_clean =
        rr_accepted_read(&scan.accepted, call) &&
        (call->operand ? check_paths(call->operands) : rr_find_usual_places(&places)) &&
        scan_paths(&scan, call->operand ? call->operands : (const char *const *)places.gl_pathv);
    globfree(&places);
    tdestroy(scan.linked, free);
    rr_accepted_free(&scan.accepted);
    return rr_exit_status(is_clean);
}

const struct rr_command rr_command_scan = {
    .name = "scan",
    .summary = "find the private keys that are not sealed",
    .usage = "[--accepted FILE] [--json] [PATH]...",
    .description =
        "List each private key under each PATH that is not sealed, whatever its file is\n"
        "called, with its type and what to do about it. With no PATH, look in /etc and\n"
        "the other places where servers keep keys. Compressed files are not opened.\n\n"
        "Exit with 1 while a key is left that you have not accepted, or if a file cannot\n"
        "be read. A key under a passphrase counts, since its program has it in clear.\n"
        "Prints no secret, and needs no vault.\n",
    .example = "regrsa scan\n"
               "  regrsa scan --json /srv /opt",
    .operand = "PATH",
    .operand_is_optional = true,
    .operand_repeats = true,
    .handles_secrets = true,
    .options =
        (const struct rr_option[]){
            {.name = "accepted",
             .value = "FILE",
             .help = "the keys that may stay, a path or a pattern on\n"
                     "each line; default " REGRSA_DEFAULT_KEYS "/accepted"},
            RR_OPTION_JSON,
            {0},
        },
    .run = run,
};

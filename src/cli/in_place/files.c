// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "files.h"

#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/io/input.h"
#include "cli/io/report.h"
#include "in_place.h"
#include "lib/private/open_vault.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_REPLACE "cannot replace \"%s\""

struct file {
    const char *path;
    char *real_path; /* NULL if the file is refused, or was named before */
    struct stat status;
    enum rr_plan plan;
};

struct job {
    const struct rr_call *call;
    const struct rr_change *change;
    struct file *files, *end;
    size_t planned, changed, failed;
};

static bool identify(const struct job *job, struct file *file)
{
    char real[PATH_MAX];

    if (rr_is_standard_input(file->path))
        return rr_refuse("name the key's file", "cannot replace standard input");
    if (stat(file->path, &file->status) != 0 || !realpath(file->path, real))
        return rr_refuse_errno("cannot read \"%s\"", file->path);
    if (!S_ISREG(file->status.st_mode))
        return rr_refuse(
            S_ISDIR(file->status.st_mode) ? "name each file; \"regrsa scan\" finds them" : NULL,
            CANNOT_REPLACE ": it is not a regular file", file->path);
    for (const struct file *other = job->files; other < file; other++)
        if (other->real_path && strcmp(other->real_path, real) == 0)
            return true;
    file->real_path = strdup(real);
    return file->real_path || rr_refuse_errno(CANNOT_REPLACE, file->path);
}

static bool are_hard_links(const struct file *a, const struct file *b)
{
    return a->real_path && b->real_path && a->status.st_dev == b->status.st_dev &&
           a->status.st_ino == b->status.st_ino;
}

/* A file's first name stands for it. Every name is planned, since any may be a host key's. */
static enum rr_plan plan_file(const struct job *job, const struct file *file)
{
    enum rr_plan plan = RR_PLAN_CHANGE;
    nlink_t names = 0;

    for (const struct file *other = job->files; other < job->end; other++) {
        if (!are_hard_links(other, file))
            continue;
        if (other < file)
            return RR_PLAN_LEAVE;
        if (plan == RR_PLAN_CHANGE)
            plan = job->change->plan(job->call, other->path);
        names++;
    }
    if (plan != RR_PLAN_CHANGE || names >= file->status.st_nlink)
        return plan;
    rr_refuse("name that too; \"find / -xdev -samefile FILE\" finds it",
              CANNOT_REPLACE ": it has another hard link, which would keep the old key",
              file->path);
    return RR_PLAN_REFUSE;
}

static bool link_again(const struct file *replaced, const struct file *other)
{
    char directory[PATH_MAX], temporary[PATH_MAX + 32];

    (void)snprintf(directory, sizeof directory, "%s", other->real_path);
    (void)snprintf(temporary, sizeof temporary, "%s/.regrsa-link-%d", dirname(directory), getpid());
    if (link(replaced->real_path, temporary) == 0 && rename(temporary, other->real_path) == 0)
        return true;
    rr_refuse_errno(CANNOT_REPLACE ", which was a hard link to \"%s\"", other->path,
                    replaced->path);
    unlink(temporary);
    return false;
}

static regrsa_status apply_all(void *argument)
{
    struct job *job = argument;

    for (const struct file *file = job->files; file < job->end && !rr_interrupted(); file++) {
        if (file->plan != RR_PLAN_CHANGE)
            continue;
        if (!job->change->apply(job->call, file->path)) {
            job->failed++;
            continue;
        }
        job->changed++;
        for (const struct file *other = file + 1; other < job->end; other++)
            job->failed += are_hard_links(other, file) && !link_again(file, other);
    }
    return REGRSA_OK;
}

static bool run(struct job *job)
{
    const struct rr_call *call = job->call;

    for (struct file *file = job->files; file < job->end; file++) {
        file->path = call->operands[file - job->files];
        job->failed += !identify(job, file);
    }
    for (struct file *file = job->files; file < job->end; file++) {
        file->plan = file->real_path && !rr_interrupted() ? plan_file(job, file) : RR_PLAN_LEAVE;
        job->failed += file->plan == RR_PLAN_REFUSE;
        job->planned += file->plan == RR_PLAN_CHANGE;
    }
    if (job->planned > 0 &&
        !rr_check(job->change->needs_vault ? regrsa_with_open_vault(call->config, apply_all, job)
                                           : apply_all(job),
                  "cannot open the vault"))
        return false;
    if (job->changed > 0)
        job->change->conclude(call);
    if (job->failed > 0 && call->operand_count > 1)
        rr_note("%zu of %zu files %s not changed", job->failed, call->operand_count,
                job->failed == 1 ? "was" : "were");
    return job->failed == 0;
}

enum rr_exit rr_change_in_place(const struct rr_call *call, const struct rr_change *change)
{
    struct job job = {call, change, .files = calloc(call->operand_count, sizeof *job.files)};

    if (!job.files)
        return rr_exit_status(rr_refuse_errno("cannot start"));
    job.end = job.files + call->operand_count;

    const bool done = run(&job);
    for (struct file *file = job.files; file < job.end; file++)
        free(file->real_path);
    free(job.files);
    return rr_exit_status(done);
}

bool rr_check_in_place_usage(const struct rr_call *call)
{
    if (rr_option(call, "in-place"))
        return !rr_option(call, "output") ||
               rr_refuse_usage(call, "--in-place and --output contradict each other");
    return call->operand_count == 1 ||
           rr_refuse_usage(call, "unexpected argument \"%s\"; only --in-place takes several files",
                           call->operands[1]);
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "readers.h"

#include "cli/arguments.h"
#include "cli/io/report.h"
#include "cli/scan/places.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_SEAL "cannot seal \"%s\""
#define ANYWAY "; --force seals it anyway"

static bool check_program(const struct rr_key_user *user, const char *path)
{
    if (!user || user->need == RR_TAKES_SEALED_KEY)
        return true;
    rr_note(CANNOT_SEAL ": %s cannot use a sealed key", path, user->program);
    rr_hint("%s" ANYWAY, user->advice);
    return false;
}

/* The trial signature can be made with the vault alone, on a machine whose module never loads. */
static bool check_backend(const regrsa_config *config, const char *path)
{
    static const char hint[] = "run \"regrsa unlock\" first, or see \"regrsa doctor\"" ANYWAY;
    uint8_t id[REGRSA_VAULT_ID_SIZE];
    regrsa_info info;

    if (regrsa_backend_info(config, &info, sizeof info) != REGRSA_OK)
        return rr_refuse(hint, CANNOT_SEAL ", since no program could then use it: %s", path,
                         regrsa_error_detail());
    if (info.lock_reason != REGRSA_UNLOCKED)
        return rr_refuse(hint, CANNOT_SEAL ", since no program could then use it: regrsa is locked",
                         path);
    return regrsa_vault_read_id(config, id) != REGRSA_OK ||
           memcmp(id, info.vault_id, sizeof id) == 0 ||
           rr_refuse("see \"regrsa status\"" ANYWAY,
                     CANNOT_SEAL ", since no program could then use it: regrsa is unlocked with "
                                 "another master key",
                     path);
}

static bool is_member(const struct passwd *user, gid_t group)
{
    static gid_t groups[NGROUPS_MAX];
    int count = NGROUPS_MAX;

    for (int i = getgrouplist(user->pw_name, user->pw_gid, groups, &count); i > 0; i--)
        if (groups[i - 1] == group)
            return true;
    return false;
}

static bool may_read(const struct passwd *user, const struct stat *file)
{
    return user->pw_uid == file->st_uid ||
           (file->st_gid != 0 && (file->st_mode & S_IRGRP) && is_member(user, file->st_gid));
}

/* Debian's PostgreSQL, for one, reads its key through the group ssl-cert. */
static bool check_users(const char *path)
{
    const struct group *group = getgrnam("regrsa");
    const struct passwd *user;
    struct stat file;

    if (!group || stat(path, &file) != 0)
        return true;

    const gid_t allowed = group->gr_gid;
    setpwent();
    while ((user = getpwent()) != NULL) {
        if (user->pw_uid == 0 || user->pw_uid == geteuid() || !may_read(user, &file) ||
            is_member(user, allowed))
            continue;
        rr_note(CANNOT_SEAL ": the user %s can read it, but could not use it", path, user->pw_name);
        rr_hint("run \"adduser %s regrsa\" first" ANYWAY, user->pw_name);
        break;
    }
    endpwent();
    return !user;
}

bool rr_check_readers(const struct rr_call *call, const char *path)
{
    char real[PATH_MAX];
    const struct rr_key_user *user = realpath(path, real) ? rr_find_key_user(real) : NULL;
    regrsa_backend backend;

    if (user && user->need == RR_NEEDED_WHILE_LOCKED)
        return rr_refuse(NULL, CANNOT_SEAL ": %s needs it in clear, since %s", path, user->program,
                         user->advice);
    if (rr_option(call, "force"))
        return true;
    return check_program(user, path) &&
           rr_check(regrsa_config_backend(call->config, &backend), CANNOT_SEAL, path) &&
           (backend == REGRSA_BACKEND_PROCESS ||
            (check_backend(call->config, path) && check_users(path)));
}

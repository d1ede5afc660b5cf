/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Changes the key in each of a command's operands, under one passphrase. */
#ifndef RR_CLI_IN_PLACE_FILES_H
#define RR_CLI_IN_PLACE_FILES_H

#include "cli/command.h"

enum rr_plan { RR_PLAN_REFUSE, RR_PLAN_LEAVE, RR_PLAN_CHANGE };

/* Each function reports its own outcome. */
struct rr_change {
    /* Runs for every file before a passphrase is asked for, and changes nothing. */
    enum rr_plan (*plan)(const struct rr_call *call, const char *path);
    bool (*apply)(const struct rr_call *call, const char *path);

    /* Runs at the end, if any file was changed. */
    void (*conclude)(const struct rr_call *call);
    bool needs_vault;
};

/* A file that is refused stays as it is, and does not stop the others. */
enum rr_exit rr_change_in_place(const struct rr_call *call, const struct rr_change *change);

#endif

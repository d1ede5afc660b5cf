/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One key that a scan found: what to do about it, and how it is shown. */
#ifndef RR_CLI_SCAN_FINDING_H
#define RR_CLI_SCAN_FINDING_H

#include "cli/io/json.h"
#include "lib/private/survey.h"
#include "places.h"

#include <sys/stat.h>

struct rr_finding {
    const char *path;
    const struct stat *file;
    const regrsa_survey *survey;
    const regrsa_found_key *key;
    const struct rr_key_user *user; /* or NULL */
    bool is_accepted;
};

void rr_print_finding(const struct rr_finding *finding);
json_t *rr_finding_json(const struct rr_finding *finding);

#endif

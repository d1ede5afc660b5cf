/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tells which private keys a file holds that are not sealed. It asks for no passphrase. */
#ifndef RR_PRIVATE_SURVEY_H
#define RR_PRIVATE_SURVEY_H

#include <regrsa.h>

#include <stdbool.h>

enum { REGRSA_SURVEY_KEYS = 8 };

typedef struct regrsa_found_key {
    char type[64]; /* such as "RSA-2048", "P-256" or "DSA"; empty if it cannot be seen */
    bool is_encrypted;
    bool is_pkcs12;
    char obstacle[256]; /* why import would refuse it; or empty */
    const char *remedy; /* for that obstacle */
} regrsa_found_key;

typedef struct regrsa_survey {
    size_t count; /* of which the first REGRSA_SURVEY_KEYS are described */
    regrsa_found_key keys[REGRSA_SURVEY_KEYS];
    bool is_archive; /* the keys are part of a binary or a large file */
} regrsa_survey;

/* Reads a regular file of any size to its end. Leaves none of its keys in the page cache. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_survey_file(regrsa_survey *survey, int fd);

#endif

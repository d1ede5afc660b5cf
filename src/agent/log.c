// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "log.h"

#include "log_writer.h"

#include <regrsa.h>

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { REFUSALS_PER_SECOND = 200 };

static atomic_ulong omitted;

/* What any client can cause at will. */
static bool is_routine(const char *event)
{
    return strcmp(event, "load") == 0 || strcmp(event, "operation") == 0 ||
           strcmp(event, "refusal") == 0 || strcmp(event, "omitted") == 0;
}

void rr_log(const char *event, const struct ucred *client, const char *fingerprint,
            const char *detail)
{
    char who[48] = "";
    char text[512];
    char line[sizeof(text) + 256];

    if (client)
        (void)snprintf(who, sizeof(who), " uid=%u pid=%d", client->uid, client->pid);
    regrsa_clean_text(text, sizeof(text), detail ? detail : "");

    /* The detail comes last, so it can pass for no field. */
    const int size = snprintf(line, sizeof(line), "regrsa agent: %s%s%s%s%s%s\n", event, who,
                              fingerprint ? " key=" : "", fingerprint ? fingerprint : "",
                              *text ? ": " : "", text);
    rr_log_writer_add(line, (size_t)size, is_routine(event));
}

void rr_log_omissions(void)
{
    const unsigned long count = atomic_exchange(&omitted, 0);
    char detail[64];

    if (!count)
        return;
    (void)snprintf(detail, sizeof(detail), "%lu more refusals", count);
    rr_log("omitted", NULL, NULL, detail);
}

bool rr_log_admits_refusal(void)
{
    static atomic_long second;
    static atomic_uint refusals;
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    if (atomic_exchange(&second, now.tv_sec) < now.tv_sec) {
        refusals = 0;
        rr_log_omissions();
    }
    if (refusals++ < REFUSALS_PER_SECOND)
        return true;
    omitted++;
    return false;
}

void rr_log_refusal(const struct ucred *client, const char *detail)
{
    if (rr_log_admits_refusal())
        rr_log("refusal", client, NULL, detail);
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "finding.h"

#include "cli/io/text.h"

enum { ADVICE_BYTES = 640 };

static bool suits_its_program(const struct rr_finding *finding)
{
    return !finding->user || finding->user->need == RR_TAKES_SEALED_KEY;
}

/* What keeps a key that could be sealed from being sealed where it is; or NULL. */
static const char *advice_on_file(const struct rr_finding *finding)
{
    if (finding->survey->is_archive)
        return "it is inside an archive or a large file: move that off this machine, or delete it";
    if (finding->survey->count > 1)
        return "the file has several keys: put each in a file of its own, and seal those";
    if (finding->key->is_pkcs12)
        return "it is PKCS#12: seal it with \"regrsa import FILE -o SEALED\", keep its "
               "certificates, and delete it";
    return NULL;
}

/* Whether "import --in-place" should take the file, and its program the result. */
static bool is_sealable(const struct rr_finding *finding)
{
    return suits_its_program(finding) && !advice_on_file(finding) && !*finding->key->obstacle;
}

/* A server that starts as root passes the open device on to its workers. */
static bool is_read_without_root(const struct stat *file)
{
    return file->st_uid != 0 || (file->st_gid != 0 && (file->st_mode & S_IRGRP));
}

static const char *advise(char advice[ADVICE_BYTES], const struct rr_finding *finding)
{
    const struct rr_key_user *user = finding->user;
    const regrsa_found_key *key = finding->key;

    if (user && user->need == RR_NEEDED_WHILE_LOCKED)
        (void)snprintf(advice, ADVICE_BYTES, "leave it to %s: %s", user->program, user->advice);
    else if (user && user->need == RR_NEEDS_CLEAR_KEY)
        (void)snprintf(advice, ADVICE_BYTES, "%s cannot use a sealed key: %s", user->program,
                       user->advice);
    else if (*key->obstacle && !finding->survey->is_archive)
        (void)snprintf(advice, ADVICE_BYTES, "it cannot be sealed as it is: %s%s%s", key->obstacle,
                       *key->remedy ? "; " : "", key->remedy);
    else if (advice_on_file(finding))
        return advice_on_file(finding);
    else
        (void)snprintf(advice, ADVICE_BYTES, "seal it with \"regrsa import --in-place\"%s%s%s",
                       user ? "; " : "", user ? user->advice : "",
                       is_read_without_root(finding->file)
                           ? "; any user but root who reads it must join the group regrsa"
                           : "");
    return advice;
}

void rr_print_finding(const struct rr_finding *finding)
{
    const regrsa_found_key *key = finding->key;
    const char *state = key->is_encrypted ? "encrypted" : "clear";
    char advice[ADVICE_BYTES];

    printf("%-10s %-9s ", finding->is_accepted ? "accepted" : state,
           *key->type ? key->type : "unknown");
    rr_print_text(stdout, finding->path);
    putchar('\n');
    if (!finding->is_accepted || (finding->user && finding->user->need == RR_NEEDED_WHILE_LOCKED))
        printf("%-10s %s\n", "", advise(advice, finding));
}

json_t *rr_finding_json(const struct rr_finding *finding)
{
    char advice[ADVICE_BYTES];

    return rr_json_object((struct rr_json_field[]){
        {"path", rr_json_text(finding->path)},
        {"type", rr_json_text(finding->key->type)},
        {"encrypted", json_boolean(finding->key->is_encrypted)},
        {"accepted", json_boolean(finding->is_accepted)},
        {"sealable", json_boolean(is_sealable(finding))},
        {"program", rr_json_text(finding->user ? finding->user->program : NULL)},
        {"advice", rr_json_text(advise(advice, finding))},
        {0},
    });
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/survey.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/interruption.h"
#include "lib/pem/armour.h"
#include "lib/plaintext/confine.h"
#include "lib/plaintext/keyfile/keyfile.h"
#include "lib/private/page_cache.h"
#include "marks.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A longer file is read in windows, which overlap by more than any key's length. */
enum { WINDOW_BYTES = REGRSA_MAX_FILE_SIZE + 1, OVERLAP_BYTES = 64 * 1024 };

struct window {
    regrsa_survey *survey;
    uint8_t *bytes;
    char *text; /* its visible characters */
    size_t size;
    bool is_first, is_last;
    const char *marked_key;
};

static void add(regrsa_survey *survey, const regrsa_found_key *key)
{
    if (survey->count < REGRSA_SURVEY_KEYS)
        survey->keys[survey->count] = *key;
    survey->count++;
}

static void add_foreign(regrsa_survey *survey, const char *what)
{
    regrsa_found_key key = {.remedy =
                                "\"regrsa import\" says how to convert it, if that can be done"};

    (void)snprintf(key.obstacle, sizeof key.obstacle, "it holds %s", what);
    add(survey, &key);
}

static regrsa_status examine_key(regrsa_survey *survey, struct rr_bytes file,
                                 const struct rr_pem_block *block)
{
    regrsa_found_key key = {0};
    bool is_key = true;

    if (survey->count < REGRSA_SURVEY_KEYS)
        RR_TRY(rr_keyfile_describe(&key, &is_key, file, block));
    if (is_key)
        add(survey, &key);
    return REGRSA_OK;
}

static regrsa_status examine_blocks(const struct window *window)
{
    const uint8_t *end = window->bytes + window->size;
    struct rr_pem_walk walk = {.next = window->bytes, .end = end};
    struct rr_pem_block block;

    /* Each overlap is shared out in the middle, so a block is whole in the window that counts it.
     */
    const uint8_t *from = window->bytes + (window->is_first ? 0 : OVERLAP_BYTES / 2);
    const uint8_t *to = end - (window->is_last ? 0 : OVERLAP_BYTES / 2);
    while (rr_pem_next(&walk, &block)) {
        if (!block.body || block.body < from || block.body >= to ||
            !rr_has_encoded_data(block.body, block.body_end ? block.body_end : end))
            continue;
        if (rr_pem_label_is(block.label, "PGP PRIVATE KEY BLOCK"))
            add_foreign(window->survey, "an OpenPGP key");
        else if (rr_keyfile_reads_label(block.label))
            RR_TRY(examine_key(window->survey, (struct rr_bytes){window->bytes, window->size},
                               &block));
    }
    return REGRSA_OK;
}

/* DKIM's and Java's tools leave PEM's first and last lines out. */
static bool is_bare_base64_key(const struct window *window)
{
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];
    size_t size;

    return rr_armour_decode(der, sizeof der, &size, window->bytes, window->bytes + window->size) &&
           size <= sizeof der && rr_is_der_private_key(der, size);
}

static bool may_be_der(const struct window *window)
{
    return window->is_first && window->is_last && window->size > 0 &&
           (window->bytes[0] == '0' || window->text[0] == 'M'); /* a SEQUENCE, or its base64 */
}

static regrsa_status examine(void *argument)
{
    const struct window *window = argument;
    regrsa_survey *survey = window->survey;
    const size_t before = survey->count;

    if (may_be_der(window) && rr_is_der_private_key(window->bytes, window->size))
        return examine_key(survey, (struct rr_bytes){window->bytes, window->size}, NULL);
    if (may_be_der(window) && is_bare_base64_key(window))
        add_foreign(survey, "a key in base64, without PEM's BEGIN and END lines");
    RR_TRY(examine_blocks(window));
    if (survey->count > before)
        survey->is_archive |= !window->is_first || !window->is_last ||
                              memmem(window->bytes, window->size, "\0\0\0\0", 4);
    if (window->marked_key)
        add_foreign(survey, window->marked_key);
    return REGRSA_OK;
}

/* Confining takes longer than reading a small file, so it waits for a sign of a key. */
static regrsa_status sift(struct window *window)
{
    const size_t length = rr_armour_squeeze(window->text, WINDOW_BYTES + 1, window->bytes,
                                            window->bytes + window->size);
    regrsa_status status = REGRSA_OK;

    window->marked_key =
        rr_find_marked_key((struct rr_bytes){window->bytes, window->size}, window->text);
    if (window->marked_key || may_be_der(window) || strstr(window->text, "PRIVATEKEY") ||
        strstr(window->text, "BEGINPKCS12"))
        status = rr_confine(examine, window);
    explicit_bzero(window->text, length);
    return status;
}

static regrsa_status fill(struct window *window, int fd)
{
    while (!window->is_last && window->size < WINDOW_BYTES) {
        const ssize_t size =
            TEMP_FAILURE_RETRY(read(fd, window->bytes + window->size, WINDOW_BYTES - window->size));

        if (size < 0)
            return rr_fail_errno("cannot read it");
        window->size += (size_t)size;
        window->is_last = size == 0;
    }
    return rr_check_interruption();
}

static regrsa_status read_windows(struct window *window, int fd)
{
    for (;; window->is_first = false) {
        RR_TRY(fill(window, fd));
        RR_TRY(sift(window));
        if (window->is_last)
            return REGRSA_OK;
        memmove(window->bytes, window->bytes + window->size - OVERLAP_BYTES, OVERLAP_BYTES);
        window->size = OVERLAP_BYTES;
    }
}

regrsa_status regrsa_survey_file(regrsa_survey *survey, int fd)
{
    RR_KEEP_HOST_STATE;
    struct window window = {.survey = survey, .is_first = true};

    survey->count = 0;
    survey->is_archive = false;
    window.bytes = malloc(2 * WINDOW_BYTES + 1);
    if (!window.bytes)
        return rr_fail_memory();
    window.text = (char *)window.bytes + WINDOW_BYTES;

    const regrsa_status status = read_windows(&window, fd);
    explicit_bzero(window.bytes, window.is_first ? window.size : WINDOW_BYTES);
    free(window.bytes);

    /* Any small file may be a passphrase, which only this reading has brought into RAM. */
    if (survey->count > 0 || status != REGRSA_OK)
        regrsa_evict_file(fd);
    else if (window.is_first)
        (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return status;
}

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The one finder of PEM blocks; regrsa_pem.h states its rule. It copies nothing but labels. */
#ifndef RR_PEM_FINDER_H
#define RR_PEM_FINDER_H

#include <regrsa_pem.h>

#include <stdbool.h>

enum { RR_PEM_LABEL_BYTES = 64 };

static inline bool rr_pem_counts(uint8_t byte)
{
    return byte > ' ' && byte <= '~';
}

static inline bool rr_pem_is_comment_mark(uint8_t byte)
{
    return byte == '#' || byte == ';';
}

/* Recognises BEGIN and END lines one byte at a time. Starts as zeros. */
struct rr_pem_scanner {
    enum { RR_PEM_IN_TEXT, RR_PEM_IN_KEYWORD, RR_PEM_IN_BEGIN, RR_PEM_IN_END } place;
    enum { RR_PEM_LINE_BLANK, RR_PEM_LINE_COMMENT_MARKS, RR_PEM_LINE_OTHER } line; /* so far */
    bool dashes_are_commented; /* only comment marks precede the latest dashes on their line */
    bool is_commented;         /* the same, of the dashes that opened `word` */
    size_t dashes;             /* in the run that is being read */
    size_t length;
    char word[RR_PEM_LABEL_BYTES];
};

struct rr_pem_block {
    char label[RR_PEM_LABEL_BYTES]; /* without its spaces; of a longer one, the last characters */
    const uint8_t *body;            /* NULL for an END line that follows no BEGIN line */
    const uint8_t *body_end;        /* NULL if no END follows */
    bool is_whole;                  /* the END line is complete, and repeats the label */
    bool is_commented;              /* its BEGIN line is commented out */
};

/* A walk through a text. Set the first two members, and leave the others zero. */
struct rr_pem_walk {
    const uint8_t *next, *end;
    const uint8_t *dash_run; /* where the latest run of dashes started */
    bool at_body;            /* a BEGIN line was read, whose block has not been returned */
    struct rr_pem_scanner scanner;
};

/* Finds the next block; false if there is none. */
bool rr_pem_next(struct rr_pem_walk *walk, struct rr_pem_block *block);

/* Whether a block's label is `label`, which may have spaces. */
bool rr_pem_label_is(const char *found, const char *label);

#endif

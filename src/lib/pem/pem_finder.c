// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "pem_finder.h"

#include <stdio.h>
#include <string.h>

enum { BOUNDARY_DASHES = 5, LINE_BYTES = 256 };

/* What the latest byte completed. */
enum mark { NOTHING, BEGIN_LINE, END_KEYWORD, END_LINE };

static void append(struct rr_pem_scanner *scanner, char character)
{
    if (scanner->length == sizeof(scanner->word) - 1)
        memmove(scanner->word, scanner->word + 1, --scanner->length);
    scanner->word[scanner->length++] = character;
    scanner->word[scanner->length] = '\0';
}

static void start_word(struct rr_pem_scanner *scanner, int place)
{
    scanner->place = place;
    scanner->length = 0;
    scanner->word[0] = '\0';
}

static enum mark scan_dash(struct rr_pem_scanner *scanner)
{
    const int place = scanner->place;

    if (++scanner->dashes != BOUNDARY_DASHES)
        return NOTHING;
    scanner->place = RR_PEM_IN_TEXT;
    if (place == RR_PEM_IN_BEGIN)
        return BEGIN_LINE;
    return place == RR_PEM_IN_END ? END_LINE : NOTHING;
}

static enum mark scan_keyword(struct rr_pem_scanner *scanner)
{
    if (strcmp(scanner->word, "END") == 0) {
        start_word(scanner, RR_PEM_IN_END);
        return END_KEYWORD;
    }
    if (strcmp(scanner->word, "BEGIN") == 0)
        start_word(scanner, RR_PEM_IN_BEGIN);
    else if (strncmp(scanner->word, "BEGIN", scanner->length) != 0 &&
             strncmp(scanner->word, "END", scanner->length) != 0)
        start_word(scanner, RR_PEM_IN_TEXT);
    return NOTHING;
}

static void follow_line(struct rr_pem_scanner *scanner, uint8_t byte)
{
    const bool is_at_start = scanner->line != RR_PEM_LINE_OTHER;

    if (byte == '-' && (is_at_start || scanner->dashes == 0))
        scanner->dashes_are_commented = scanner->line == RR_PEM_LINE_COMMENT_MARKS;
    scanner->line =
        is_at_start && rr_pem_is_comment_mark(byte) ? RR_PEM_LINE_COMMENT_MARKS : RR_PEM_LINE_OTHER;
}

static enum mark scan(struct rr_pem_scanner *scanner, uint8_t byte)
{
    if (byte == '\n' || byte == '\r')
        scanner->line = RR_PEM_LINE_BLANK;
    if (!rr_pem_counts(byte))
        return NOTHING;
    follow_line(scanner, byte);
    if (byte == '-')
        return scan_dash(scanner);

    size_t dashes = scanner->dashes;
    scanner->dashes = 0;
    if (dashes >= BOUNDARY_DASHES) {
        start_word(scanner, RR_PEM_IN_KEYWORD);
        scanner->is_commented = scanner->dashes_are_commented;
        dashes = 0;
    }
    if (scanner->place == RR_PEM_IN_TEXT)
        return NOTHING;
    for (; dashes > 0; dashes--) /* as in "RSA-PSS PRIVATE KEY" */
        append(scanner, '-');
    append(scanner, (char)byte);
    return scanner->place == RR_PEM_IN_KEYWORD ? scan_keyword(scanner) : NOTHING;
}

bool rr_pem_label_is(const char *found, const char *label)
{
    for (; *label; label++) {
        if (*label != ' ' && *label != *found++)
            return false;
    }
    return !*found;
}

static enum mark next_mark(struct rr_pem_walk *walk)
{
    enum mark mark = NOTHING;

    for (; mark == NOTHING && walk->next < walk->end; walk->next++) {
        if (*walk->next == '-' && walk->scanner.dashes == 0)
            walk->dash_run = walk->next;
        mark = scan(&walk->scanner, *walk->next);
    }
    return mark;
}

bool rr_pem_next(struct rr_pem_walk *walk, struct rr_pem_block *block)
{
    enum mark mark = walk->at_body ? BEGIN_LINE : next_mark(walk);

    while (mark == END_KEYWORD)
        mark = next_mark(walk);
    if (mark == NOTHING)
        return false;
    *block = (struct rr_pem_block){.is_commented = walk->scanner.is_commented};
    memcpy(block->label, walk->scanner.word, sizeof(block->label));
    if (mark == END_LINE)
        return true;

    block->body = walk->next;
    mark = next_mark(walk);
    if (mark == END_KEYWORD) {
        block->body_end = walk->dash_run > block->body ? walk->dash_run : block->body;
        mark = next_mark(walk);
        block->is_whole = mark == END_LINE && strcmp(walk->scanner.word, block->label) == 0;
    }
    walk->at_body = mark == BEGIN_LINE;
    return true;
}

/* The state of regrsa_pem_read_block(). */
struct stream {
    struct rr_pem_scanner scanner;
    enum mark reached; /* in the block that is being read */
    const char *label;
    uint8_t *text;
    size_t capacity;
    size_t length; /* 0 unless the block has the label */
};

static void take(struct stream *stream, uint8_t byte)
{
    const enum mark mark = scan(&stream->scanner, byte);

    if (mark == BEGIN_LINE && stream->scanner.is_commented) {
        stream->length = 0;
        stream->reached = NOTHING;
        return;
    }
    if (mark == BEGIN_LINE) {
        stream->length = 0;
        if (rr_pem_label_is(stream->scanner.word, stream->label) && stream->capacity > 0) {
            (void)snprintf((char *)stream->text, stream->capacity, "-----BEGIN %s-----\n",
                           stream->label);
            stream->length = strlen((char *)stream->text);
        }
    } else if (stream->length > 0 && stream->length < stream->capacity && rr_pem_counts(byte)) {
        stream->text[stream->length++] = byte;
    }
    if (mark == BEGIN_LINE || (mark != NOTHING && stream->reached != NOTHING))
        stream->reached = mark;
}

size_t regrsa_pem_read_block(uint8_t *text, size_t text_cap, const char *label,
                             regrsa_read_line_fn *read_line, void *user)
{
    struct stream stream = {.label = label, .capacity = text_cap};
    uint8_t line[LINE_BYTES];

    stream.text = text;
    for (size_t length; (length = read_line(user, line, sizeof(line))) > 0;) {
        for (size_t i = 0; i < length && stream.reached != END_LINE; i++)
            take(&stream, line[i]);
        if (stream.reached == END_LINE ||
            (stream.reached == END_KEYWORD && line[length - 1] == '\n'))
            break;
    }
    explicit_bzero(line, sizeof(line));
    explicit_bzero(&stream.scanner, sizeof(stream.scanner));
    return stream.length;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "host_errors.h"

#include "cli/io/text.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { PIPE_CAPACITY = 65536 };

static void end_line(struct rr_host_errors *errors)
{
    if (errors->is_in_line)
        (void)fputc('\n', stderr);
    errors->is_in_line = false;
}

/* A 0 follows the text, and others may be in it. */
static void print(struct rr_host_errors *errors, char *text, const char *end)
{
    for (size_t length; text < end; text += length + 1) {
        length = strcspn(text, "\r\n");

        const bool ends_line = text[length] != '\0', has_zero = !ends_line && text + length < end;
        if (!errors->is_in_line && (length > 0 || has_zero)) {
            rr_print_text(stderr, errors->host);
            (void)fputs(": ", stderr);
            errors->is_in_line = true;
        }
        text[length] = '\0';
        rr_print_text(stderr, text);
        if (has_zero)
            (void)fputs("\\x00", stderr);
        if (ends_line)
            end_line(errors);
    }
    (void)fflush(stderr); /* an unfinished line may be a question */
}

void rr_host_errors_relay(struct rr_host_errors *errors)
{
    static char text[PIPE_CAPACITY + 1];

    if (poll(&(struct pollfd){.fd = errors->pipe, .events = POLLIN}, 1, 0) <= 0)
        return;

    const ssize_t size = read(errors->pipe, text, PIPE_CAPACITY);
    if (size > 0) {
        text[size] = '\0';
        print(errors, text, text + size);
    } else {
        close(errors->pipe);
        errors->pipe = -1;
    }
}

void rr_host_errors_finish(struct rr_host_errors *errors)
{
    rr_host_errors_relay(errors);
    end_line(errors);
    close(errors->pipe);
}

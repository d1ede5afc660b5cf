/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread that writes the log's lines, so that a reader who stalls holds up nobody else. */
#ifndef RR_LOG_WRITER_H
#define RR_LOG_WRITER_H

#include <stdbool.h>
#include <stddef.h>

bool rr_log_writer_start(void);

/*
 * Queues a whole line, or counts it as omitted if the buffer is full. The last of the buffer is
 * kept for lines that are not `is_routine`.
 */
void rr_log_writer_add(const char *line, size_t size, bool is_routine);

/* Waits until the lines are written, or for two seconds. */
void rr_log_writer_flush(void);

#endif

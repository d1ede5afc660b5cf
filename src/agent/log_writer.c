// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "log_writer.h"

#include "thread.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_BYTES = 512 * 1024, ROUTINE_BYTES = BUFFER_BYTES - 32 * 1024, FLUSH_SECONDS = 2 };

/* Lines are added to one buffer while the other is written. */
struct buffer {
    size_t size;
    unsigned long omitted;
    char text[BUFFER_BYTES];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t added = PTHREAD_COND_INITIALIZER, written = PTHREAD_COND_INITIALIZER;
static struct buffer buffers[2];
static struct buffer *filling = buffers;
static bool is_writing;

void rr_log_writer_add(const char *line, size_t size, bool is_routine)
{
    pthread_mutex_lock(&mutex);
    if (filling->size + size <= (is_routine ? ROUTINE_BYTES : BUFFER_BYTES)) {
        memcpy(filling->text + filling->size, line, size);
        filling->size += size;
    } else {
        filling->omitted++;
    }
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&added);
}

/* In whole lines of at most PIPE_BUF bytes, which another writer to the pipe cannot split. */
static void write_lines(const char *text, size_t size)
{
    while (size > 0) {
        const char *last = size > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;
        const ssize_t done = write(STDERR_FILENO, text, last ? (size_t)(last + 1 - text) : size);

        if (done > 0) {
            text += done;
            size -= (size_t)done;
        } else if (done < 0 && (errno == EAGAIN || errno == EINTR)) {
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else {
            return; /* there is nowhere left to say so */
        }
    }
}

static void write_buffer(struct buffer *buffer)
{
    char line[96];

    write_lines(buffer->text, buffer->size);
    if (buffer->omitted)
        write_lines(
            line,
            (size_t)snprintf(line, sizeof(line),
                             "regrsa agent: omitted: %lu lines, while the log was not being read\n",
                             buffer->omitted));
    buffer->size = buffer->omitted = 0;
}

static void *run(void *unused)
{
    pthread_mutex_lock(&mutex);
    for (;;) {
        while (filling->size == 0)
            pthread_cond_wait(&added, &mutex);

        struct buffer *full = filling;
        filling = &buffers[full == buffers];
        is_writing = true;
        pthread_mutex_unlock(&mutex);
        write_buffer(full);
        pthread_mutex_lock(&mutex);
        is_writing = false;
        pthread_cond_broadcast(&written);
    }
    return unused;
}

bool rr_log_writer_start(void)
{
    return rr_thread_start(run, NULL);
}

void rr_log_writer_flush(void)
{
    struct timespec deadline = {0};

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += FLUSH_SECONDS;
    pthread_mutex_lock(&mutex);
    while ((is_writing || filling->size) &&
           pthread_cond_clockwait(&written, &mutex, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&mutex);
}

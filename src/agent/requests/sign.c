// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A signature with a key on a curve. A long input comes in a memfd. */
#include "agent/key_use.h"
#include "lib/private/curve_serving.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Larger copies take turns, so that clients cannot fill the agent's memory with sparse files. */
enum { LARGE_BYTES = 65536 };
static pthread_mutex_t large_copy = PTHREAD_MUTEX_INITIALIZER;

static void sign(struct rr_reply *reply, const regrsa_vault *vault,
                 const struct rr_agent_request *request)
{
    size_t size = 0;

    if (rr_reply_relay(reply, regrsa_agent_sign(vault, reply->result.bytes, &size, request->sealed,
                                                request->header.sealed_size, request->input,
                                                request->header.input_size)))
        rr_reply_succeed(reply, size);
}

static void refuse_descriptor(struct rr_reply *reply, const regrsa_vault *vault,
                              const struct rr_agent_request *request)
{
    (void)vault, (void)request;
    rr_reply_fail(reply, REGRSA_ERR_INPUT, "",
                  "the input must be in the request, or else in a readable memfd of 1 byte to "
                  "16 MiB");
}

/*
 * A copy, since a message that changed while it is signed would count as a fault. It has pages of
 * its own: malloc() would keep them for each thread.
 */
static void sign_copy(struct rr_reply *reply, struct rr_agent_request request, size_t size)
{
    uint8_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (copy == MAP_FAILED) {
        rr_reply_fail(reply, REGRSA_ERR_MEMORY, "", "out of memory");
        return;
    }
    request.input = copy;
    request.header.input_size = (uint32_t)size;
    rr_use_key(reply, &request,
               pread(request.descriptor, copy, size, 0) == (ssize_t)size ? sign
                                                                         : refuse_descriptor);
    explicit_bzero(copy, size);
    munmap(copy, size);
}

void rr_handle_sign(struct rr_reply *reply, const struct rr_agent_request *request)
{
    struct stat file;

    if (request->descriptor < 0) {
        rr_use_key(reply, request, sign);
        return;
    }
    /* Only a file in memory has seals. A client could make a call on any other wait for ever. */
    if (request->header.input_size || fcntl(request->descriptor, F_GET_SEALS) < 0 ||
        fstat(request->descriptor, &file) != 0 || file.st_size <= 0 ||
        file.st_size > REGRSA_ED25519_MAX_MESSAGE_SIZE) {
        rr_use_key(reply, request, refuse_descriptor);
        return;
    }
    if (file.st_size > LARGE_BYTES)
        pthread_mutex_lock(&large_copy);
    sign_copy(reply, *request, (size_t)file.st_size);
    if (file.st_size > LARGE_BYTES)
        pthread_mutex_unlock(&large_copy);
}

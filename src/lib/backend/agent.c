// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent.h"

#include "channels.h"
#include "lib/base/descriptor.h"
#include "lib/base/error.h"
#include "lib/plaintext/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 30000, /* for a greeting or a reply; it outlasts a start, or a burst's queue */
    ATTEMPTS = 3, /* every request may be repeated, so a restart of the agent need not fail it */
};

static_assert(sizeof(regrsa_agent_request) + RR_KEY_MAX_BYTES + RR_MAX_OPERAND_BYTES <=
                  REGRSA_AGENT_MAX_MESSAGE,
              "the largest request fits");

/* One request and its reply. */
struct call {
    struct rr_channels *channels;
    struct rr_channel *channel; /* taken, and in step with the agent; or NULL */
    regrsa_agent_request header;
    const struct rr_key *key;
    const uint8_t *input;
    const int *descriptor; /* sent with the request; or NULL */
    bool was_sent;
    int error; /* the error number that left the channel unusable, or 0 */
    size_t result_size;
    struct {
        regrsa_agent_reply header;
        uint8_t result[REGRSA_AGENT_MAX_MESSAGE - sizeof(regrsa_agent_reply)];
    } reply;
};

static void discard_channel(struct call *call)
{
    if (call->channel)
        rr_channel_discard(call->channels, call->channel);
    call->channel = NULL;
}

static regrsa_status fail_with(struct call *call, int error)
{
    errno = call->error = error;
    return rr_fail_no_agent(&call->channels->agent);
}

static regrsa_status fail_malformed(const struct call *call)
{
    return rr_fail_hint(REGRSA_ERR_NO_AGENT, "name the socket of \"regrsa agent\"",
                        "the program at \"%s\" does not answer as the agent does",
                        call->channels->agent.address.sun_path);
}

static regrsa_status relay_failure(const struct call *call)
{
    static _Thread_local char hint[256];
    const char *detail = (const char *)call->reply.result;
    const size_t detail_size = strnlen(detail, call->result_size) + 1;

    if (detail_size >= call->result_size || detail[call->result_size - 1])
        return fail_malformed(call);
    regrsa_clean_text(hint, sizeof(hint), detail + detail_size);
    if (call->reply.header.status > INT8_MAX)
        return fail_malformed(call);
    return rr_fail_hint(call->reply.header.status, hint, "%s (says the agent at \"%s\")", detail,
                        call->channels->agent.address.sun_path);
}

static regrsa_status receive_reply(struct call *call, int64_t deadline)
{
    const ssize_t size =
        rr_channel_receive(call->channel, &call->reply, sizeof(call->reply), deadline);

    if (size <= 0)
        return fail_with(call, size == 0 ? ECONNRESET : errno);
    if ((size_t)size < sizeof(call->reply.header)) {
        call->error = EPROTO;
        return fail_malformed(call);
    }
    call->result_size = (size_t)size - sizeof(call->reply.header);
    return call->reply.header.status == REGRSA_OK ? REGRSA_OK : relay_failure(call);
}

static regrsa_status connect_channel(struct call *call, int64_t deadline)
{
    const int error = rr_channel_pass(call->channels, call->channel, deadline);

    if (error)
        return fail_with(call, error);

    const regrsa_status status = receive_reply(call, deadline);
    if (status != REGRSA_OK && !call->error)
        call->error = status == REGRSA_ERR_LIMIT ? EBUSY : EPROTO;
    return status;
}

static regrsa_status exchange_once(struct call *call, int64_t deadline)
{
    struct iovec parts[] = {
        {&call->header, sizeof(call->header)},
        {(void *)call->key, call->header.sealed_size},
        {(void *)call->input, call->header.input_size},
    };

    call->error = 0;
    call->was_sent = false;
    if (rr_channel_is_new(call->channel))
        RR_TRY(connect_channel(call, deadline));
    if (!rr_socket_send(call->channel->socket.fd, parts, sizeof(parts) / sizeof(*parts),
                        call->descriptor ? *call->descriptor : -1, MSG_DONTWAIT))
        return fail_with(call, errno);
    call->was_sent = true;
    return receive_reply(call, rr_now_ms() + TIMEOUT_MS);
}

/* The agent closed an idle channel, had no room for a new one, or was restarted. */
static bool is_transient(int error)
{
    return error == EPIPE || error == ECONNRESET || error == EBUSY || error == ETOOMANYREFS;
}

/* A request that the agent never got is repeated until the deadline. */
static regrsa_status exchange_with_retries(struct call *call)
{
    const int64_t deadline = rr_now_ms() + TIMEOUT_MS;
    unsigned int refusals = 0;

    for (int attempts = ATTEMPTS;;) {
        const bool was_new = rr_channel_is_new(call->channel);
        const regrsa_status status = exchange_once(call, deadline);

        if (!is_transient(call->error) || (call->was_sent && was_new && --attempts == 0))
            return status;

        const int late = rr_check_deadline(deadline);
        if (late) {
            call->error = late;
            return status == REGRSA_ERR_LIMIT && late == ETIMEDOUT ? status : fail_with(call, late);
        }
        if (was_new && !call->was_sent)
            rr_back_off(refusals++);

        const int error = rr_channel_take(call->channels, &call->channel);
        if (error)
            return fail_with(call, error);
    }
}

static regrsa_status exchange_and_hold(struct call *call)
{
    const int error = rr_channel_take(call->channels, &call->channel);

    if (error)
        return fail_with(call, error);
    if (call->key)
        call->header.sealed_size = (uint32_t)rr_key_bytes(call->key);

    const regrsa_status status = exchange_with_retries(call);
    if (call->error == ETIMEDOUT)
        rr_channels_time_out(call->channels);
    if (call->error)
        discard_channel(call);
    return status;
}

static regrsa_status exchange(struct call *call)
{
    const regrsa_status status = exchange_and_hold(call);

    if (call->channel)
        rr_channel_release(call->channels, call->channel);
    return status;
}

static regrsa_status check_key(void *state, const struct rr_key *key)
{
    return exchange(
        &(struct call){.channels = state, .header.type = REGRSA_AGENT_LOAD, .key = key});
}

static regrsa_status exchange_for_output(struct call *call, const struct rr_request *request)
{
    regrsa_status status = exchange(call);

    if (status == REGRSA_OK && call->result_size != request->output_size)
        status = fail_malformed(call);
    if (status == REGRSA_OK)
        memcpy(request->output, call->reply.result, request->output_size);
    rr_wipe(call->reply.result, call->result_size);
    return status;
}

static regrsa_status exchange_with_memfd(struct call *call, const struct rr_request *request)
{
    static const uint8_t no_key[RR_KEY_MAX_BYTES];
    const size_t size = request->input_size;
    struct rlimit limit;

    /* A write past it would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return rr_fail_hint(REGRSA_ERR_LIMIT, "raise it with \"ulimit -f\" or LimitFSIZE=",
                            "a message of %zu bytes goes to the agent as a file in memory, and is "
                            "past this process's limit on file sizes",
                            size);

    const int fd = rr_above_stdio(memfd_create("regrsa-message", MFD_CLOEXEC));
    if (fd >= 0)
        errno = ENOSPC; /* for a short write */
    call->header.input_size = 0;
    call->descriptor = &fd;

    const bool is_filled = fd >= 0 && write(fd, request->input, size) == (ssize_t)size;
    regrsa_status status = is_filled ? exchange_for_output(call, request)
                                     : rr_fail_errno("cannot pass the message to the agent");
    call->descriptor = NULL;
    if (is_filled && call->header.type == REGRSA_AGENT_SEAL &&
        pwrite(fd, no_key, size, 0) != (ssize_t)size)
        status = rr_fail_errno("cannot wipe the key that was passed to the agent");
    if (fd >= 0)
        close(fd);
    return status;
}

static regrsa_status run_operation(void *state, const struct rr_request *request)
{
    static const regrsa_agent_request_type types[] = {
        [RR_RSA_PRIVATE] = REGRSA_AGENT_PRIVATE,
        [RR_RSA_PRIVATE_WITH_REJECTION_KEY] = REGRSA_AGENT_PRIVATE_WITH_REJECTION_KEY,
        [RR_ECDSA_SIGN] = REGRSA_AGENT_SIGN,
        [RR_ED25519_SIGN] = REGRSA_AGENT_SIGN,
        [RR_EC_GENERATE] = REGRSA_AGENT_GENERATE,
    };
    struct call call = {
        .channels = state,
        .header.type = types[request->operation],
        .header.input_size = (uint32_t)request->input_size,
        .input = request->input,
    };

    if (request->operation == RR_EC_GENERATE)
        call.header.first = request->key->type;
    else
        call.key = request->key;
    return request->input_size > REGRSA_AGENT_MAX_SIGN_INPUT ? exchange_with_memfd(&call, request)
                                                             : exchange_for_output(&call, request);
}

static regrsa_status describe(void *state, regrsa_info *info)
{
    struct call call = {.channels = state, .header.type = REGRSA_AGENT_STATUS};
    char engine[sizeof(info->engine) + 1] = "";

    RR_TRY(exchange(&call));
    if (call.result_size < offsetof(regrsa_info, faults) + sizeof(info->faults))
        return fail_malformed(&call);
    memcpy(info, call.reply.result,
           call.result_size < sizeof(*info) ? call.result_size : sizeof(*info));
    memcpy(engine, info->engine, sizeof(info->engine));
    regrsa_clean_text(info->engine, sizeof(info->engine), engine);
    if (info->backend == REGRSA_BACKEND_KERNEL)
        info->flags |= REGRSA_INFO_AGENT_ON_KERNEL;
    info->backend = REGRSA_BACKEND_AGENT;
    return REGRSA_OK;
}

static regrsa_status unlock(void *state, const struct rr_master_source *source)
{
    struct call call = {.channels = state, .header.type = REGRSA_AGENT_UNLOCK};
    regrsa_status status = exchange_and_hold(&call);

    if (status == REGRSA_OK && call.channel) {
        status = rr_master_key_send(call.channel->socket.fd, source);
        if (status == REGRSA_OK)
            status = receive_reply(&call, rr_now_ms() + TIMEOUT_MS);
    }
    discard_channel(&call);
    return status;
}

/* A memfd can be overwritten, whereas the kernel would free a socket's copy of the key as it is. */
static regrsa_status seal(void *state, uint8_t *sealed, const struct rr_key *clear)
{
    struct call call = {.channels = state, .header.type = REGRSA_AGENT_SEAL};
    struct rr_request request = {.input = (const uint8_t *)clear};

    if (!clear)
        return exchange(&call);
    request.output = sealed;
    request.input_size = request.output_size = rr_key_bytes(clear);
    return exchange_with_memfd(&call, &request);
}

static regrsa_status lock(void *state)
{
    return exchange(&(struct call){.channels = state, .header.type = REGRSA_AGENT_LOCK});
}

static void close_backend(void *state)
{
    rr_channels_close(state);
    free(state);
}

const struct rr_backend rr_agent_backend = {
    .check_key = check_key,
    .run = run_operation,
    .describe = describe,
    .unlock = unlock,
    .seal = seal,
    .lock = lock,
    .close = close_backend,
};

regrsa_status rr_agent_open(void **state, const char *socket_path, regrsa_info *info)
{
    struct rr_channels *channels = calloc(1, sizeof(*channels));

    if (!channels)
        return rr_fail_memory();

    regrsa_status status = rr_channels_open(channels, socket_path);
    if (status == REGRSA_OK)
        status = describe(channels, info);
    if (status == REGRSA_OK)
        *state = channels;
    else
        close_backend(channels);
    return status;
}

regrsa_status rr_agent_key_counts(void *state, regrsa_key_counts *counts, size_t capacity,
                                  size_t *count, uint32_t first)
{
    struct call call = {
        .channels = state, .header.type = REGRSA_AGENT_KEY_COUNTS, .header.first = first};

    RR_TRY(exchange(&call));

    const size_t given = call.result_size / sizeof(*counts);
    *count = given < capacity ? given : capacity;
    memcpy(counts, call.reply.result, *count * sizeof(*counts));
    for (size_t i = 0; i < *count; i++) {
        char *fingerprint = counts[i].fingerprint;

        fingerprint[REGRSA_FINGERPRINT_SIZE - 1] = '\0';
        fingerprint[strspn(fingerprint, "0123456789abcdef")] = '\0';
    }
    return REGRSA_OK;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "protocol.h"

#include "cli/io/report.h"
#include "signature.h"

enum message {
    FAILURE = 5,
    REQUEST_IDENTITIES = 11,
    IDENTITIES_ANSWER = 12,
    SIGN_REQUEST = 13,
    SIGN_RESPONSE = 14,
    ADD_IDENTITY = 17,
    ADD_CONSTRAINED_IDENTITY = 25,
};

struct listing {
    uint8_t *end;
    const uint8_t *limit;
    size_t count;
};

static bool list_identity(void *user, const struct rr_ssh_identity *identity)
{
    struct listing *listing = user;
    char comment[256];

    regrsa_clean_text(comment, sizeof comment, identity->path);
    if (RR_WIRE_LENGTH_BYTES + identity->blob.size + RR_WIRE_LENGTH_BYTES + strlen(comment) >
        (size_t)(listing->limit - listing->end))
        return rr_refuse("name the keys to offer", "only the first %zu keys fit in the list",
                         listing->count);
    listing->end = rr_wire_put_string(listing->end, identity->blob.data, identity->blob.size);
    listing->end = rr_wire_put_text(listing->end, comment);
    listing->count++;
    return true;
}

static uint8_t *list(uint8_t *reply, const struct rr_ssh_keys *keys)
{
    struct listing listing = {reply + 1 + RR_WIRE_LENGTH_BYTES, reply + RR_SSH_MAX_MESSAGE_BYTES,
                              0};

    rr_ssh_each_identity(keys, list_identity, &listing);
    reply[0] = IDENTITIES_ANSWER;
    rr_wire_put_u32(reply + 1, listing.count);
    return listing.end;
}

struct signing {
    const struct rr_ssh_keys *keys;
    struct rr_wire blob, data;
    uint32_t flags;
    uint8_t *signature;
    uint8_t *end; /* NULL until it is signed */
};

/* Goes on after a failure, since another file may hold the same key under the right vault. */
static bool sign_if_wanted(void *user, const struct rr_ssh_identity *identity)
{
    struct signing *job = user;
    regrsa_key *key;

    if (identity->blob.size != job->blob.size ||
        memcmp(identity->blob.data, job->blob.data, job->blob.size) != 0)
        return true;

    regrsa_status status = rr_ssh_load(&key, job->keys, identity);
    if (status == REGRSA_OK)
        status = rr_ssh_sign(&job->end, job->signature, key, job->data, job->flags);
    regrsa_key_free(key);
    return !rr_check(status, "cannot sign with \"%s\"", identity->path);
}

static uint8_t *sign(uint8_t *reply, const struct rr_ssh_keys *keys, struct rr_wire request)
{
    struct signing job = {.keys = keys, .signature = reply + 1 + RR_WIRE_LENGTH_BYTES};

    job.blob = rr_wire_take_string(&request);
    job.data = rr_wire_take_string(&request);
    job.flags = rr_wire_take_u32(&request);
    if (!request.data)
        return NULL;
    rr_ssh_each_identity(keys, sign_if_wanted, &job);
    reply[0] = SIGN_RESPONSE;
    return job.end ? rr_wire_close_string(reply + 1, job.end) : NULL;
}

size_t rr_ssh_answer(uint8_t *reply, const struct rr_ssh_keys *keys, struct rr_wire request)
{
    const uint8_t *type = rr_wire_take(&request, 1).data;
    const uint8_t *end = NULL;

    switch (type ? *type : FAILURE) {
    case REQUEST_IDENTITIES:
        end = list(reply, keys);
        break;
    case SIGN_REQUEST:
        end = sign(reply, keys, request);
        break;
    case ADD_IDENTITY:
    case ADD_CONSTRAINED_IDENTITY:
        rr_refuse("seal it with \"regrsa import\"",
                  "refused to add a key, which would then be in RAM");
        break;
    default:
        break;
    }
    if (!end)
        reply[0] = FAILURE;
    return end ? (size_t)(end - reply) : 1;
}

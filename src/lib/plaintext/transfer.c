// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "transfer.h"

#include "confine.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/settings/core_dumps.h"
#include "wrapping.h"

#include <errno.h>
#include <sodium.h>
#include <sys/socket.h>
#include <unistd.h>

struct message {
    uint8_t key[RR_MASTER_KEY_BYTES];
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
};

enum { BOX_BYTES = sizeof(struct message) + RR_BOX_OVERHEAD_BYTES };

static_assert(sizeof(REGRSA_ANSWER_PREFIX) + 2 * BOX_BYTES <= REGRSA_LINE_SIZE, "an answer fits");

static void pack(struct message *message, const struct rr_master *master)
{
    memcpy(message->key, master->key, sizeof(message->key));
    memcpy(message->vault_id, master->vault_id, sizeof(message->vault_id));
    memcpy(message->check_value, master->check_value, sizeof(message->check_value));
}

static regrsa_status unpack(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                            const struct message *message)
{
    memcpy(key, message->key, sizeof(message->key));
    memcpy(master->vault_id, message->vault_id, sizeof(master->vault_id));
    memcpy(master->check_value, message->check_value, sizeof(master->check_value));
    return rr_check_master_key(key, master->check_value);
}

static regrsa_status send_confined(void *channel, const struct rr_master *master)
{
    struct message message;

    pack(&message, master);
    if (send(*(int *)channel, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_NO_AGENT, "start it, and unlock it again",
                        "the agent went away before it had the master key");
}

regrsa_status rr_master_key_send(int channel, const struct rr_master_source *source)
{
    return rr_master_key_hand_over(source, send_confined, &channel);
}

regrsa_status rr_master_key_receive(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                                    int channel)
{
    struct message message;
    const ssize_t size = TEMP_FAILURE_RETRY(recv(channel, &message, sizeof(message), MSG_TRUNC));

    if (size <= 0)
        return rr_fail(REGRSA_ERR_CANCELLED, "the client left without giving the master key");
    if (size != sizeof(message))
        return rr_fail(REGRSA_ERR_FORMAT, "the message with the master key has the wrong length");
    return unpack(master, key, &message);
}

static void write_line(char line[REGRSA_LINE_SIZE], const char *prefix, const uint8_t *bytes,
                       size_t size)
{
    sodium_bin2hex(stpcpy(line, prefix), 2 * size + 1, bytes, size);
}

static bool parse_line(uint8_t *bytes, size_t size, const char *prefix, const char *line)
{
    const size_t length = strlen(prefix);

    return strncmp(line, prefix, length) == 0 && strlen(line + length) == 2 * size &&
           sodium_hex2bin(bytes, size, line + length, 2 * size, NULL, NULL, NULL) == 0;
}

struct exchange {
    const struct rr_master_source *source;
    char offer[REGRSA_LINE_SIZE], answer[REGRSA_LINE_SIZE];
};

static regrsa_status call_exchange(void *argument)
{
    struct exchange *job = argument;

    return job->source->exchange(job->source->user, job->answer, job->offer);
}

regrsa_status rr_master_key_fetch(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                                  const struct rr_master_source *source)
{
    struct exchange job = {.source = source};
    uint8_t seed[RR_BOX_KEY_BYTES], box[BOX_BYTES];
    struct rr_box_keys keys;
    struct message message;

    RR_TRY(rr_forbid_core_dumps(source->config));
    RR_TRY(rr_random(seed, sizeof(seed)));
    RR_TRY(rr_box_derive_keys(&keys, seed));
    write_line(job.offer, REGRSA_OFFER_PREFIX, keys.public_key, sizeof(keys.public_key));
    RR_TRY(rr_call_outside(call_exchange, &job));
    if (!parse_line(box, sizeof(box), REGRSA_ANSWER_PREFIX, job.answer))
        return rr_fail(REGRSA_ERR_FORMAT, "the sender's answer is malformed");
    if (rr_box_open(&message, sizeof(message), box, &keys) != REGRSA_OK)
        return rr_fail(REGRSA_ERR_ALTERED, "the answer was altered, or is from another exchange");
    return unpack(master, key, &message);
}

struct regrsa_sender {
    regrsa_use_sender_fn *use;
    void *user;
    const struct rr_master *master;
};

static regrsa_status call_user(void *argument)
{
    const regrsa_sender *sender = argument;

    return sender->use(sender->user, sender);
}

static regrsa_status lend_sender(void *argument, const struct rr_master *master)
{
    regrsa_sender *sender = argument;

    sender->master = master;
    return rr_call_outside(call_user, sender);
}

regrsa_status regrsa_with_sender(const regrsa_config *config, const regrsa_tpm *tpm,
                                 regrsa_use_sender_fn *use, void *user)
{
    RR_KEEP_HOST_STATE;

    return rr_with_master_key(&(struct rr_master_source){.config = config, .tpm = tpm}, lend_sender,
                              &(regrsa_sender){.use = use, .user = user});
}

regrsa_status rr_master_key_answer(char answer[REGRSA_LINE_SIZE], const struct rr_master *master,
                                   const char *offer)
{
    uint8_t public_key[RR_BOX_KEY_BYTES], box[BOX_BYTES];
    struct message message;

    if (!parse_line(public_key, sizeof(public_key), REGRSA_OFFER_PREFIX, offer))
        return rr_fail(REGRSA_ERR_FORMAT, "the host's offer of a public key is malformed");
    pack(&message, master);
    RR_TRY(rr_box_seal(box, &message, sizeof(message), public_key));
    write_line(answer, REGRSA_ANSWER_PREFIX, box, sizeof(box));
    return REGRSA_OK;
}

struct answering {
    char *answer;
    const struct rr_master *master;
    const char *offer;
};

static regrsa_status answer_confined(void *argument)
{
    const struct answering *job = argument;

    return rr_master_key_answer(job->answer, job->master, job->offer);
}

regrsa_status regrsa_answer_offer(const regrsa_sender *sender, char answer[REGRSA_LINE_SIZE],
                                  const char *offer)
{
    struct answering job = {.master = sender->master, .offer = offer};

    job.answer = answer;
    return rr_confine(answer_confined, &job);
}

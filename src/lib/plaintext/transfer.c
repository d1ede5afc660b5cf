// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "transfer.h"

#include "lib/base/error.h"
#include "wrapping.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

struct message {
    uint8_t key[RR_MASTER_KEY_BYTES];
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
};

static regrsa_status send_confined(void *channel, const struct rr_master *master)
{
    struct message message;

    memcpy(message.key, master->key, sizeof(message.key));
    memcpy(message.vault_id, master->vault_id, sizeof(message.vault_id));
    memcpy(message.check_value, master->check_value, sizeof(message.check_value));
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
    static const uint8_t no_parameter[RR_PARAMETER_BYTES];
    struct message message;
    const ssize_t size = TEMP_FAILURE_RETRY(recv(channel, &message, sizeof(message), MSG_TRUNC));

    if (size <= 0)
        return rr_fail(REGRSA_ERR_CANCELLED, "the client left without giving the master key");
    if (size != sizeof(message))
        return rr_fail(REGRSA_ERR_FORMAT, "the message with the master key has the wrong length");
    memcpy(key, message.key, sizeof(message.key));
    memcpy(master->vault_id, message.vault_id, sizeof(master->vault_id));
    RR_TRY(rr_derive(master->check_value, key, no_parameter, RR_PURPOSE_CHECK_VALUE));
    if (memcmp(master->check_value, message.check_value, sizeof(master->check_value)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the master key does not match its check value");
    return REGRSA_OK;
}

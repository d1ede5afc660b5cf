// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Each input is one request to the SSH agent, which offers the keys that $RR_SSH_KEYS lists. */
#include "fuzz.h"

#include "cli/ssh/protocol.h"

enum { MOST_KEYS = 8, FAILURE = 5, IDENTITIES_ANSWER = 12, SIGN_RESPONSE = 14 };

static const char *paths[MOST_KEYS + 1];
static struct rr_ssh_keys keys = {.paths = paths};

static void start(void)
{
    static regrsa_vault *vault;
    char *list = getenv("RR_SSH_KEYS");

    for (size_t i = 0; list && i < MOST_KEYS; i++)
        paths[i] = strsep(&list, ":");
    REQUIRE(*paths && regrsa_vault_open(&vault, NULL) == REGRSA_OK);
    keys.vault = vault;
}

/* A reply must be one of three, and have its fields and nothing more. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t bytes[RR_SSH_MAX_MESSAGE_BYTES];

    if (!keys.vault)
        start();

    struct rr_wire reply = {bytes, rr_ssh_answer(bytes, &keys, (struct rr_wire){data, size})};
    size_t strings = 0;

    rr_wire_take(&reply, 1);
    if (bytes[0] == IDENTITIES_ANSWER)
        strings = 2 * (size_t)rr_wire_take_u32(&reply);
    else if (bytes[0] == SIGN_RESPONSE)
        strings = 1;
    REQUIRE(bytes[0] == FAILURE || (size > 0 && bytes[0] == data[0] + 1 && strings > 0));
    while (strings-- > 0)
        rr_wire_take_string(&reply);
    REQUIRE(reply.data && reply.size == 0);
    return 0;
}

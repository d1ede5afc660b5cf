// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Each input is given to both ends of a remote unlock: as a host's offer, and as the answer to one.
 */
#include "fuzz.h"

#include "lib/base/crypto.h"
#include "lib/plaintext/transfer.h"

static char line[REGRSA_LINE_SIZE];

static regrsa_status give_line(void *user, char answer[REGRSA_LINE_SIZE], const char *offer)
{
    (void)user, (void)offer;
    memcpy(answer, line, sizeof(line));
    return REGRSA_OK;
}

/* It holds no real secret, so it does without rr_confine(), whose stack ASan does not know. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct rr_master_source sender = {.kind = RR_FROM_SENDER, .exchange = give_line};
    uint8_t key[RR_MASTER_KEY_BYTES] = {0};
    struct rr_master master = {.key = key};
    char answer[REGRSA_LINE_SIZE];

    REQUIRE(rr_crypto_start() == REGRSA_OK);
    memset(line, 0, sizeof(line));
    memcpy(line, data, size < sizeof(line) ? size : sizeof(line) - 1);
    if (rr_master_key_answer(answer, &master, line) == REGRSA_OK)
        REQUIRE(strlen(line) == strlen(REGRSA_OFFER_PREFIX) + 2 * (size_t)RR_BOX_KEY_BYTES);
    REQUIRE(rr_master_key_fetch(&master, key, &sender) != REGRSA_OK);
    return 0;
}

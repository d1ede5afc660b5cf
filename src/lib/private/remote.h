// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Unlocking from another machine. The receiver *offers* a public key that it made for this one
 * exchange, and the sender *answers* with the master key, encrypted to it. Each is a line of text.
 * Whatever carries them must authenticate the receiver.
 */
#ifndef RR_PRIVATE_REMOTE_H
#define RR_PRIVATE_REMOTE_H

#include "tpm.h"

#define REGRSA_OFFER_PREFIX "regrsa-offer-1 "
#define REGRSA_ANSWER_PREFIX "regrsa-answer-1 "
#define REGRSA_LINE_SIZE 256 /* holds either, with a terminator in place of its line ending */

typedef regrsa_status regrsa_exchange_fn(void *user, char answer[REGRSA_LINE_SIZE],
                                         const char *offer);

/* As regrsa_unlock(), with the answer that `exchange` gets. Reads no vault. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_unlock_from_sender(const regrsa_config *config,
                                                                     regrsa_exchange_fn *exchange,
                                                                     void *user);

typedef struct regrsa_sender regrsa_sender;
typedef regrsa_status regrsa_use_sender_fn(void *user, const regrsa_sender *sender);

/* Opens the vault, with `tpm` unless that is NULL, and holds the master key while `use` runs. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_with_sender(const regrsa_config *config,
                                                              const regrsa_tpm *tpm,
                                                              regrsa_use_sender_fn *use,
                                                              void *user);

REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_answer_offer(const regrsa_sender *sender,
                                                               char answer[REGRSA_LINE_SIZE],
                                                               const char *offer);

#endif

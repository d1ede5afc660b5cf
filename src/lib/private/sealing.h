// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Sealing new keys through the module or the agent. */
#ifndef RR_PRIVATE_SEALING_H
#define RR_PRIVATE_SEALING_H

#include <regrsa.h>

#include <stdbool.h>

/* Whether import and key generation would now do so, and not open the vault. */
REGRSA_API bool regrsa_seals_through_backend(const regrsa_config *config);

/* Answers REGRSA_AGENT_SEAL. The memfd may hold anything; `sealed` has room for a reply. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_agent_seal(const regrsa_vault *vault,
                                                             uint8_t *sealed, size_t *sealed_len,
                                                             int memfd);

#endif

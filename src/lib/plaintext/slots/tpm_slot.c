// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A slot whose random secret one TPM releases, while its PCRs have the values of the enrolment. */
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/settings/core_dumps.h"
#include "slot.h"

#include <sodium.h>

static_assert(REGRSA_TPM_SECRET_SIZE == RR_SLOT_SECRET_BYTES, "the TPM seals the secret itself");

static regrsa_status open_slot(const struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const struct rr_credential *credential)
{
    regrsa_tpm_job job = {
        .tcti = regrsa_config_get(credential->config, REGRSA_SETTING_TCTI),
        .pcrs = slot->data.tpm.pcrs,
        .sealed_size = slot->data_size - sizeof(slot->data.tpm.pcrs),
    };

    RR_TRY(rr_forbid_core_dumps(credential->config));
    memcpy(job.sealed, slot->data.tpm.sealed, job.sealed_size);
    if (!credential->tpm->unseal(&job))
        return job.is_for_another_tpm
                   ? REGRSA_ERR_PASSPHRASE
                   : rr_fail(REGRSA_ERR_SYSTEM, "slot \"%s\": %s", slot->name, job.error);
    memcpy(secret, job.secret, sizeof(job.secret));
    return REGRSA_OK;
}

static regrsa_status make_slot(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const regrsa_new_slot *request, const regrsa_config *config)
{
    regrsa_tpm_job job = {.tcti = regrsa_config_get(config, REGRSA_SETTING_TCTI),
                          .pcrs = request->pcrs};

    RR_TRY(rr_random(job.secret, sizeof(job.secret)));
    if (!request->tpm->seal(&job))
        return rr_fail(REGRSA_ERR_SYSTEM, "%s", job.error);
    slot->data.tpm.pcrs = job.pcrs;
    memcpy(slot->data.tpm.sealed, job.sealed, job.sealed_size);
    slot->data_size = (uint16_t)(sizeof(slot->data.tpm.pcrs) + job.sealed_size);

    /* Otherwise its first trial would be a boot with nobody present. */
    RR_TRY(open_slot(slot, secret, &(struct rr_credential){.config = config, .tpm = request->tpm}));
    if (sodium_memcmp(secret, job.secret, sizeof(job.secret)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the TPM did not give back what it sealed");
    return REGRSA_OK;
}

const struct rr_slot_type rr_tpm_slot = {
    .kind = REGRSA_SLOT_TPM,
    .make = make_slot,
    .open = open_slot,
};

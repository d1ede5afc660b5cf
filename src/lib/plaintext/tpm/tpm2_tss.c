// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Seals a secret to a TPM's PCRs, with tpm2-tss. The secret crosses the kernel and the bus only in
 * a session that is salted to the TPM's storage key, and encrypts its parameters.
 */
#include "deadline.h"
#include "lib/private/tpm.h"
#include "wiping_free.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_tctildr.h>

#define NO_SESSIONS ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE

struct connection {
    regrsa_tpm_job *job;
    TSS2_TCTI_CONTEXT *tcti;
    ESYS_CONTEXT *esys;
    ESYS_TR storage_key, object, session;
};

/* A slot's data, in this order and in the TPM's own encoding. */
struct sealed {
    TPM2B_NAME storage_key; /* so that nothing between us and the TPM can offer its own */
    TPM2B_PUBLIC public_area;
    TPM2B_PRIVATE private_area;
};

unsigned int rr_tpm_timeout = REGRSA_TPM_DEFAULT_TIMEOUT;

static const TPMT_SYM_DEF session_cipher = {TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
static const TPM2B_DATA no_data;
static const TPML_PCR_SELECTION no_pcrs;

static bool fail(const struct connection *tpm, const char *cause)
{
    (void)snprintf(tpm->job->error, sizeof(tpm->job->error), "%s", cause);
    return false;
}

static bool check(const struct connection *tpm, TSS2_RC code, const char *action)
{
    if (code != TSS2_RC_SUCCESS)
        (void)snprintf(tpm->job->error, sizeof(tpm->job->error), "the TPM \"%s\" could not %s (%s)",
                       tpm->job->tcti, action, Tss2_RC_Decode(code));
    return code == TSS2_RC_SUCCESS;
}

/* Whether it is this error of the TPM's first format, whichever handle or session it names. */
static bool is_error(TSS2_RC code, TSS2_RC error)
{
    return (code & ~(TSS2_RC)(TPM2_RC_N_MASK | TPM2_RC_P)) == error;
}

/* The TPM derives the same key from this template each time, so nothing is stored in it. */
static bool make_storage_key(struct connection *tpm, TPM2B_NAME *name)
{
    static const TPM2B_SENSITIVE_CREATE no_secret;
    static const TPM2B_PUBLIC template = {
        .publicArea = {
            .type = TPM2_ALG_ECC,
            .nameAlg = TPM2_ALG_SHA256,
            .objectAttributes = TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT |
                                TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_USERWITHAUTH |
                                TPMA_OBJECT_NODA | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT,
            .parameters.eccDetail = {.symmetric = {TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}},
                                     .scheme.scheme = TPM2_ALG_NULL,
                                     .curveID = TPM2_ECC_NIST_P256,
                                     .kdf.scheme = TPM2_ALG_NULL},
        }};
    TPM2B_NAME *made = NULL;
    const TSS2_RC code = Esys_CreatePrimary(
        tpm->esys, ESYS_TR_RH_OWNER, ESYS_TR_PASSWORD, ESYS_TR_NONE, ESYS_TR_NONE, &no_secret,
        &template, &no_data, &no_pcrs, &tpm->storage_key, NULL, NULL, NULL, NULL);

    if (is_error(code, TPM2_RC_BAD_AUTH))
        return fail(tpm, "the TPM's owner hierarchy has a password, which regrsa cannot give");
    if (!check(tpm, code, "make its storage key") ||
        !check(tpm, Esys_TR_GetName(tpm->esys, tpm->storage_key, &made), "name its storage key"))
        return false;
    *name = *made;
    Esys_Free(made);
    return true;
}

static void flush(const struct connection *tpm, ESYS_TR *handle)
{
    if (*handle != ESYS_TR_NONE)
        (void)Esys_FlushContext(tpm->esys, *handle);
    *handle = ESYS_TR_NONE;
}

/* Ends the session before, if there is one. */
static bool start_session(struct connection *tpm, TPM2_SE type, TPMA_SESSION attributes)
{
    flush(tpm, &tpm->session);
    return check(tpm,
                 Esys_StartAuthSession(tpm->esys, tpm->storage_key, ESYS_TR_NONE, NO_SESSIONS, NULL,
                                       type, &session_cipher, TPM2_ALG_SHA256, &tpm->session),
                 "start a session") &&
           check(tpm,
                 Esys_TRSess_SetAttributes(tpm->esys, tpm->session,
                                           attributes | TPMA_SESSION_CONTINUESESSION, UINT8_MAX),
                 "set up a session");
}

static TPML_PCR_SELECTION select_pcrs(uint32_t pcrs)
{
    TPML_PCR_SELECTION selection = {1, {{TPM2_ALG_SHA256, REGRSA_TPM_PCRS / 8, {0}}}};

    memcpy(selection.pcrSelections[0].pcrSelect, &pcrs, REGRSA_TPM_PCRS / 8);
    return selection;
}

static bool add_pcrs_to_policy(const struct connection *tpm)
{
    static const TPM2B_DIGEST present_values;
    const TPML_PCR_SELECTION selection = select_pcrs(tpm->job->pcrs);

    return check(tpm,
                 Esys_PolicyPCR(tpm->esys, tpm->session, NO_SESSIONS, &present_values, &selection),
                 "read its PCRs");
}

/* A policy leaves out, without a word, any PCR of a bank that is switched off. */
static bool check_bank(const struct connection *tpm)
{
    for (uint32_t pcr = 1; pcr <= tpm->job->pcrs; pcr <<= 1) {
        const TPML_PCR_SELECTION selection = select_pcrs(pcr);
        TPML_DIGEST *values = NULL;

        if (!(tpm->job->pcrs & pcr))
            continue;
        if (!check(tpm, Esys_PCR_Read(tpm->esys, NO_SESSIONS, &selection, NULL, NULL, &values),
                   "read its PCRs"))
            return false;

        const bool exists = values->count == 1;
        Esys_Free(values);
        if (!exists)
            return fail(tpm,
                        "the TPM's SHA-256 PCRs are switched off; see the firmware's settings");
    }
    return true;
}

static bool compute_policy(struct connection *tpm, TPM2B_DIGEST *policy)
{
    TPM2B_DIGEST *computed = NULL;

    if (!check_bank(tpm) || !start_session(tpm, TPM2_SE_TRIAL, 0) || !add_pcrs_to_policy(tpm) ||
        !check(tpm, Esys_PolicyGetDigest(tpm->esys, tpm->session, NO_SESSIONS, &computed),
               "compute a policy"))
        return false;
    *policy = *computed;
    Esys_Free(computed);
    return true;
}

static bool create_object(struct connection *tpm, struct sealed *sealed)
{
    /* Without USERWITHAUTH, only the policy opens it. */
    TPM2B_PUBLIC template = {.publicArea = {
                                 .type = TPM2_ALG_KEYEDHASH,
                                 .nameAlg = TPM2_ALG_SHA256,
                                 .objectAttributes = TPMA_OBJECT_FIXEDTPM |
                                                     TPMA_OBJECT_FIXEDPARENT |
                                                     TPMA_OBJECT_ADMINWITHPOLICY | TPMA_OBJECT_NODA,
                                 .parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL,
                             }};
    TPM2B_SENSITIVE_CREATE secret = {.sensitive.data.size = REGRSA_TPM_SECRET_SIZE};
    TPM2B_PRIVATE *private_area = NULL;
    TPM2B_PUBLIC *public_area = NULL;

    memcpy(secret.sensitive.data.buffer, tpm->job->secret, REGRSA_TPM_SECRET_SIZE);
    if (!compute_policy(tpm, &template.publicArea.authPolicy) ||
        !start_session(tpm, TPM2_SE_HMAC, TPMA_SESSION_DECRYPT) ||
        !check(tpm,
               Esys_Create(tpm->esys, tpm->storage_key, tpm->session, ESYS_TR_NONE, ESYS_TR_NONE,
                           &secret, &template, &no_data, &no_pcrs, &private_area, &public_area,
                           NULL, NULL, NULL),
               "seal a secret"))
        return false;
    sealed->private_area = *private_area;
    sealed->public_area = *public_area;
    Esys_Free(private_area);
    Esys_Free(public_area);
    return true;
}

static bool seal_connected(struct connection *tpm)
{
    uint8_t *const out = tpm->job->sealed;
    const size_t capacity = sizeof(tpm->job->sealed);
    size_t *const size = &tpm->job->sealed_size;
    struct sealed sealed;

    *size = 0;
    if (!make_storage_key(tpm, &sealed.storage_key) || !create_object(tpm, &sealed))
        return false;
    if (Tss2_MU_TPM2B_NAME_Marshal(&sealed.storage_key, out, capacity, size) ||
        Tss2_MU_TPM2B_PUBLIC_Marshal(&sealed.public_area, out, capacity, size) ||
        Tss2_MU_TPM2B_PRIVATE_Marshal(&sealed.private_area, out, capacity, size))
        return fail(tpm, "what the TPM sealed is too long for a slot");
    return true;
}

static bool load_object(struct connection *tpm)
{
    const uint8_t *const in = tpm->job->sealed;
    const size_t size = tpm->job->sealed_size;
    struct sealed sealed = {0};
    TPM2B_NAME storage_key;
    size_t offset = 0;

    if (Tss2_MU_TPM2B_NAME_Unmarshal(in, size, &offset, &sealed.storage_key) ||
        Tss2_MU_TPM2B_PUBLIC_Unmarshal(in, size, &offset, &sealed.public_area) ||
        Tss2_MU_TPM2B_PRIVATE_Unmarshal(in, size, &offset, &sealed.private_area) || offset != size)
        return fail(tpm, "it is damaged");
    if (!make_storage_key(tpm, &storage_key))
        return false;
    tpm->job->is_for_another_tpm =
        storage_key.size != sealed.storage_key.size ||
        memcmp(storage_key.name, sealed.storage_key.name, storage_key.size) != 0;
    if (tpm->job->is_for_another_tpm)
        return fail(tpm, "it is for another TPM, or this one has been cleared");
    return check(tpm,
                 Esys_Load(tpm->esys, tpm->storage_key, ESYS_TR_PASSWORD, ESYS_TR_NONE,
                           ESYS_TR_NONE, &sealed.private_area, &sealed.public_area, &tpm->object),
                 "load it");
}

static bool unseal_connected(struct connection *tpm)
{
    TPM2B_SENSITIVE_DATA *secret = NULL;

    if (!load_object(tpm) || !start_session(tpm, TPM2_SE_POLICY, TPMA_SESSION_ENCRYPT) ||
        !add_pcrs_to_policy(tpm))
        return false;

    const TSS2_RC code =
        Esys_Unseal(tpm->esys, tpm->object, tpm->session, ESYS_TR_NONE, ESYS_TR_NONE, &secret);
    if (is_error(code, TPM2_RC_POLICY_FAIL))
        return fail(tpm, "the TPM refuses, because a PCR has changed since the slot was added");
    if (!check(tpm, code, "unseal it"))
        return false;

    const bool fits = secret->size == REGRSA_TPM_SECRET_SIZE;
    memcpy(tpm->job->secret, secret->buffer, REGRSA_TPM_SECRET_SIZE);
    Esys_Free(secret);
    return fits || fail(tpm, "it is damaged");
}

static bool with_connection(regrsa_tpm_job *job, bool (*work)(struct connection *tpm))
{
    struct connection tpm = {
        .job = job, .storage_key = ESYS_TR_NONE, .object = ESYS_TR_NONE, .session = ESYS_TR_NONE};

    /* Its errors only repeat ours, and its traces would print the secret. */
    if (setenv("TSS2_LOG", "all+none", true) != 0)
        return fail(&tpm, "out of memory");
    if (!rr_deadline_start(rr_tpm_timeout))
        return fail(&tpm, "cannot set a timer");
    rr_set_wiping_free(true);

    const bool done = check(&tpm, Tss2_TctiLdr_Initialize(job->tcti, &tpm.tcti), "be reached") &&
                      check(&tpm, Esys_Initialize(&tpm.esys, tpm.tcti, NULL), "be reached") &&
                      work(&tpm);
    flush(&tpm, &tpm.session);
    flush(&tpm, &tpm.object);
    flush(&tpm, &tpm.storage_key);
    Esys_Finalize(&tpm.esys);
    Tss2_TctiLdr_Finalize(&tpm.tcti);
    rr_set_wiping_free(false);
    rr_deadline_stop();
    return done;
}

static bool run(regrsa_tpm_job *job, bool (*work)(struct connection *tpm))
{
    if (!rr_deadline_was_missed() && with_connection(job, work))
        return true;
    if (rr_deadline_was_missed())
        (void)snprintf(job->error, sizeof(job->error), "the TPM \"%s\" gave no answer within %u s",
                       job->tcti, rr_tpm_timeout);
    return false;
}

static bool seal(regrsa_tpm_job *job)
{
    return run(job, seal_connected);
}

static bool unseal(regrsa_tpm_job *job)
{
    return run(job, unseal_connected);
}

const regrsa_tpm rr_tpm2_tss = {seal, unseal};

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The way to a TPM. The library does not link tpm2-tss, so a program that does lends it this. */
#ifndef RR_PRIVATE_TPM_H
#define RR_PRIVATE_TPM_H

#include <regrsa.h>

#include <stdbool.h>

#define REGRSA_TPM_PCRS 24
#define REGRSA_TPM_SECRET_SIZE 32
#define REGRSA_TPM_MAX_SEALED_SIZE 764
#define REGRSA_TPM_DEFAULT_TIMEOUT 60

typedef struct regrsa_tpm_job {
    const char *tcti;
    uint32_t pcrs; /* a bit for each, in the SHA-256 bank */
    uint8_t secret[REGRSA_TPM_SECRET_SIZE];
    size_t sealed_size;
    uint8_t sealed[REGRSA_TPM_MAX_SEALED_SIZE];
    bool is_for_another_tpm;
    char error[256]; /* the cause of a failure */
} regrsa_tpm_job;

/* The library calls these on a stack that it wipes. They wipe their own heap. */
typedef struct regrsa_tpm {
    bool (*seal)(regrsa_tpm_job *job); /* to the values that the PCRs have now */
    bool (*unseal)(regrsa_tpm_job *job);
} regrsa_tpm;

/* In the static library regrsa_tpm. */
extern const regrsa_tpm rr_tpm2_tss;

/* The seconds that each of its jobs may take. Once one has taken longer, the rest fail at once. */
extern unsigned int rr_tpm_timeout;

#endif

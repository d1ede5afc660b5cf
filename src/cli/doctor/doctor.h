/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the parts of "regrsa doctor" share. */
#ifndef RR_CLI_DOCTOR_H
#define RR_CLI_DOCTOR_H

#include "cli/io/input.h"
#include "cli/io/json.h"
#include "cli/io/report.h"

#include <openssl/types.h>

enum rr_verdict { RR_FINE, RR_WARNING, RR_BROKEN, RR_SKIPPED };

struct rr_examination {
    const struct rr_call *call;
    bool failed;
    json_t *findings; /* collects them under --json; else NULL, and each is printed at once */
    bool out_of_memory;

    regrsa_info backend;
    OSSL_LIB_CTX *openssl;   /* configured as any other program's would be */
    OSSL_PROVIDER *provider; /* NULL unless that switched ours on */
    char *openssl_conf;
    char openssl_error[512]; /* why the file could not be applied, or empty */
};

/* findings.c */

/* Reports one finding, and `fix` unless it is NULL. Returns false if it is RR_BROKEN. */
bool rr_finding(struct rr_examination *exam, enum rr_verdict verdict, const char *subject,
                const char *fix, const char *format, ...) RR_FORMAT(5);

/* The same, for the cause and the remedy of the library's latest failure. */
bool rr_library_finding(struct rr_examination *exam, enum rr_verdict verdict, const char *subject);

/* Whether a library call succeeded. If not, prints why as RR_BROKEN. */
bool rr_passes(struct rr_examination *exam, const char *subject, regrsa_status status);

/* Prints the findings that were collected under --json. */
bool rr_print_findings(const struct rr_examination *exam);

/* hardware.c and kernel.c: advice from the threat model, which is never RR_BROKEN. */

void rr_examine_hardware(struct rr_examination *exam);
void rr_examine_kernel(struct rr_examination *exam);

/* signing.c */

/* Signs through the library, and through the provider too if asked. `key_file` may be empty. */
void rr_examine_signing(struct rr_examination *exam, const struct rr_contents *key_file,
                        bool with_provider);

/* trial_key.c */

/* Whether the vault and its passphrase can be had, which a throwaway key takes. */
bool rr_can_make_key(const regrsa_config *config);

/* Reads the key directory's first key of the unlocked vault, if there is one. */
void rr_borrow_key(struct rr_examination *exam, struct rr_contents *key_file);

/* provider.c */

/* Applies openssl.cnf, and adopts the provider's settings unless an option overrides them. */
bool rr_load_openssl(struct rr_examination *exam);
void rr_unload_openssl(struct rr_examination *exam);

/* Whether the provider is switched on and can work. */
bool rr_examine_provider(struct rr_examination *exam);

/* Empties OpenSSL's error queue, and describes its first error. */
void rr_take_openssl_error(char *text, size_t capacity);

#endif

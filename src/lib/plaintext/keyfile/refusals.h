/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The refusals that several formats share, so that each has one wording. */
#ifndef RR_KEYFILE_REFUSALS_H
#define RR_KEYFILE_REFUSALS_H

#include "lib/base/error.h"

#define RR_HINT_KEYGEN "create a new key with \"regrsa keygen -o FILE\""
#define RR_HINT_PRIVATE_KEY "give the file that holds the private key"
#define RR_HINT_REENCRYPT "encrypt the key again with AES-CBC, using the tool that wrote it"

#define RR_ON_THE_CURVE "on the curve "

/* `algorithm` completes "its key is", as "DSA" does. */
regrsa_status rr_refuse_algorithm(const char *algorithm);

/* The one that this thread refused last. The caller may empty it. */
char *rr_refused_algorithm(void);

/* `what` is a phrase such as "a certificate". */
regrsa_status rr_refuse_public(const char *what);

regrsa_status rr_refuse_several_keys(void);
regrsa_status rr_refuse_damaged(const char *format_name);
regrsa_status rr_refuse_passphrase(void);

/* Refuses a PEM block that sits inside another format. `body` is its visible characters. */
regrsa_status rr_refuse_if_quoted(const char *body, const uint8_t *file, size_t size);

/* For a file that no reader took: says what it is instead, if that can be told. */
regrsa_status rr_refuse_unknown(const uint8_t *file, size_t size);

#endif

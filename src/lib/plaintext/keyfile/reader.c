/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "reader.h"

static void add_spelling(struct rr_reader *reader, const char *bytes, size_t length)
{
    reader->spellings[reader->spelling_count++] = (struct rr_spelling){bytes, (int)length};
}

/*
 * Before version 1.1.0, OpenSSL gave PKCS#12's key derivation each byte of a passphrase as one
 * character. Today's does the same when given those characters in UTF-8.
 */
static size_t widen(char *to, const struct rr_passphrase *passphrase)
{
    enum { MOST_BYTES = 2 };
    size_t length = 0;

    for (size_t i = 0; i < passphrase->length; i++)
        length +=
            (size_t)UTF8_putc((uint8_t *)to + length, MOST_BYTES, (uint8_t)passphrase->bytes[i]);
    to[length] = '\0';
    return length;
}

regrsa_status rr_reader_ask(struct rr_reader *reader)
{
    struct rr_passphrase *given = &reader->given;

    if (reader->has_asked)
        return REGRSA_OK;
    reader->needs_passphrase = true;
    if (!reader->may_ask)
        return rr_fail(REGRSA_ERR_NO_PASSPHRASE, "it is encrypted");

    /* What a callback made in the import's context would be freed along with it. */
    OSSL_LIB_CTX *own_context = OSSL_LIB_CTX_set0_default(reader->callers_context);
    regrsa_status status =
        rr_config_passphrase(reader->config, given, REGRSA_PASSPHRASE_KEY_FILE, false);
    OSSL_LIB_CTX_set0_default(own_context);
    RR_TRY(status);

    reader->has_asked = true;
    given->bytes[given->length] = '\0';
    add_spelling(reader, given->bytes, given->length);

    const size_t widened_length = widen(reader->widened, given);
    if (given->length == 0)
        add_spelling(reader, NULL, 0);
    else if (widened_length != given->length)
        add_spelling(reader, reader->widened, widened_length);
    return REGRSA_OK;
}

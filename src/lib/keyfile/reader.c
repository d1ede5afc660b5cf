/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "reader.h"

regrsa_status rr_reader_ask(struct rr_reader *reader)
{
    if (reader->has_passphrase)
        return REGRSA_OK;

    regrsa_status status = reader->ask(reader->user, reader->buffer, REGRSA_MAX_PASSPHRASE_SIZE,
                                       &reader->passphrase_length, REGRSA_PASSPHRASE_KEY_FILE, 0);
    if (status == REGRSA_OK) {
        reader->buffer[reader->passphrase_length] = '\0';
        reader->passphrase = reader->buffer;
        reader->has_passphrase = true;
    }
    return status;
}

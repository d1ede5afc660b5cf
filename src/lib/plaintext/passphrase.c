// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "passphrase.h"

#include "confine.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/settings/config.h"
#include "lib/settings/core_dumps.h"

struct question {
    struct rr_passphrase_source source;
    struct rr_passphrase *answer;
    regrsa_passphrase_role role;
    bool is_new;
};

static regrsa_status read_passphrase_file(struct rr_passphrase *passphrase, const char *path)
{
    static const uint8_t byte_order_mark[] = {0xef, 0xbb, 0xbf};
    char *text = passphrase->bytes;
    size_t length = 0;

    RR_TRY(rr_read_secret(text, sizeof(passphrase->bytes), &length,
                          strcmp(path, "-") == 0 ? "/dev/stdin" : path, "the passphrase file"));
    if (length >= sizeof(byte_order_mark) &&
        !memcmp(text, byte_order_mark, sizeof(byte_order_mark))) {
        length -= sizeof(byte_order_mark);
        memmove(text, text + sizeof(byte_order_mark), length);
    }
    if (length > 0 && text[length - 1] == '\n')
        length -= length > 1 && text[length - 2] == '\r' ? 2 : 1;
    passphrase->length = length;
    return REGRSA_OK;
}

static regrsa_status ask_callback(void *argument)
{
    const struct question *question = argument;

    return question->source.callback(question->source.user, question->answer->bytes,
                                     REGRSA_MAX_PASSPHRASE_SIZE, &question->answer->length,
                                     question->role, question->is_new);
}

static regrsa_status fetch(struct question *question)
{
    static const char *const needs[] = {
        [REGRSA_PASSPHRASE_VAULT] = "the vault needs a passphrase",
        [REGRSA_PASSPHRASE_NEW] = "the vault needs a new passphrase",
        [REGRSA_PASSPHRASE_KEY_FILE] = "the key file is encrypted and needs a passphrase",
        [REGRSA_PASSPHRASE_EXPORT] = "the exported key needs a passphrase",
    };
    const struct rr_passphrase_source *source = &question->source;
    const bool for_vault = question->role == REGRSA_PASSPHRASE_VAULT;

    question->answer->length = 0;
    if (source->bytes) {
        question->answer->length = source->length;
        if (source->length <= REGRSA_MAX_PASSPHRASE_SIZE)
            memcpy(question->answer->bytes, source->bytes, source->length);
        return REGRSA_OK;
    }
    if (source->file)
        return read_passphrase_file(question->answer, source->file);

    const regrsa_status status =
        source->callback ? rr_call_outside(ask_callback, question) : REGRSA_ERR_NO_PASSPHRASE;
    if (status == REGRSA_OK)
        return REGRSA_OK;
    return rr_fail_hint(status, for_vault ? "name a file in REGRSA_PASSPHRASE_FILE" : NULL,
                        "%s: %s", needs[question->role], regrsa_status_message(status));
}

regrsa_status rr_config_passphrase(const regrsa_config *config, struct rr_passphrase *passphrase,
                                   regrsa_passphrase_role role, bool is_new)
{
    struct question question = {rr_config_passphrase_source(config, role), passphrase, role,
                                is_new};

    RR_TRY(rr_forbid_core_dumps(config));
    RR_TRY(fetch(&question));
    if (passphrase->length > REGRSA_MAX_PASSPHRASE_SIZE)
        return rr_fail(REGRSA_ERR_LIMIT, "the passphrase is longer than %d bytes",
                       REGRSA_MAX_PASSPHRASE_SIZE);
    if (is_new && passphrase->length == 0)
        return rr_fail(REGRSA_ERR_NO_PASSPHRASE, "the new passphrase is empty");
    return REGRSA_OK;
}

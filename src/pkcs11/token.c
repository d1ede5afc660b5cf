// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "token.h"

#include "objects/session_object.h"
#include "settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct rr_token *rr_token_new(void)
{
    const int saved_errno = errno;
    struct rr_token *token = calloc(1, sizeof(*token));

    if (token && (rr_settings_capture(&token->config) != REGRSA_OK ||
                  !rr_directory_init(&token->directory, token->config))) {
        rr_token_free(token);
        token = NULL;
    }
    if (token)
        rr_login_init(&token->login, token->config);
    errno = saved_errno;
    return token;
}

void rr_token_free(struct rr_token *token)
{
    rr_directory_clear(&token->directory);
    rr_login_close_vault(&token->login);
    regrsa_config_free(token->config);
    free(token);
}

bool rr_token_is_present(struct rr_token *token)
{
    if (token->is_present)
        return true;

    const char *vault = regrsa_config_get(token->config, REGRSA_SETTING_VAULT);
    if (faccessat(AT_FDCWD, vault, R_OK, AT_EACCESS) == 0 ||
        rr_directory_has_readable_key(&token->directory))
        token->is_present = true;
    else
        token->was_absent = true;
    return token->is_present;
}

void rr_token_log_out(struct rr_token *token)
{
    if (!rr_login_is_by_pin(&token->login))
        return;
    rr_session_objects_destroy_private();
    rr_directory_renew_private_handles(&token->directory);
    rr_login_close_vault(&token->login);
}

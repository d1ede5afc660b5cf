/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of commands. */
#include "command.h"

extern const struct rr_command rr_command_init, rr_command_import, rr_command_keygen,
    rr_command_list, rr_command_show, rr_command_pubkey, rr_command_sign, rr_command_verify,
    rr_command_decrypt, rr_command_speed, rr_command_unlock, rr_command_lock, rr_command_status,
    rr_command_slot, rr_command_passwd, rr_command_rotate, rr_command_rewrap, rr_command_export,
    rr_command_doctor, rr_command_openssl_config, rr_command_agent, rr_command_scan,
    rr_command_ssh_agent;

/* clang-format off */
const struct rr_command *const rr_commands[] = {
    &rr_command_init,
    &rr_command_scan,
    &rr_command_import,
    &rr_command_keygen,
    &rr_command_list,
    &rr_command_show,
    &rr_command_pubkey,
    &rr_command_sign,
    &rr_command_verify,
    &rr_command_decrypt,
    &rr_command_speed,
    &rr_command_unlock,
    &rr_command_lock,
    &rr_command_status,
    &rr_command_agent,
    &rr_command_ssh_agent,
    &rr_command_slot,
    &rr_command_passwd,
    &rr_command_rotate,
    &rr_command_rewrap,
    &rr_command_export,
    &rr_command_doctor,
    &rr_command_openssl_config,
    NULL,
};
/* clang-format on */

/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps sshd from losing a host key that is sealed where it is. It asks sshd for its settings. */
#ifndef RR_CLI_SSH_HOST_KEY_H
#define RR_CLI_SSH_HOST_KEY_H

#include "cli/command.h"

/* The path by which sshd knows this file, less any ".pub"; NULL if it is not a host key. */
const char *rr_host_key_name(const char *path);

/* Goes by the file's name too if sshd cannot say, as when it can load none of its keys. */
bool rr_may_be_host_key(const char *path);

/* Before sealing: refuses a host key that sshd could then not use, or that may be one. */
bool rr_check_host_key(const struct rr_call *call, const char *path, bool is_openssh_key);

/* After sealing: refuses unless sshd would start, and its agent signs with the key. */
bool rr_try_host_key(const char *path);

/* Says how to get in while the machine is locked, if a host key has passed that trial. */
void rr_describe_rescue(void);

/* After unsealing: a running sshd may go on asking its agent, which no longer has the key. */
void rr_reload_sshd(const char *path);

#endif

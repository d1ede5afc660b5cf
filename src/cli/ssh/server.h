/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Serves each connection in a process of its own. So no client can hold up another, and whatever a
 * client sends, or a key's file holds before it is sealed, is gone when the connection ends.
 */
#ifndef RR_CLI_SSH_SERVER_H
#define RR_CLI_SSH_SERVER_H

#include "identities.h"

/*
 * Returns true once a signal has interrupted it. Each child returns too, with false, when its
 * connection has ended, so that it closes the vault as its parent does.
 */
bool rr_ssh_serve(int listener, const struct rr_ssh_keys *keys);

#endif

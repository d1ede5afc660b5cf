// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Turns the datagrams at the listener into channels. */
#ifndef RR_ACCEPT_H
#define RR_ACCEPT_H

#include <stdbool.h>

/* Handles one, if one is waiting. Only this thread may have SIGALRM unblocked. */
void rr_accept(int listener, bool log_operations);

#endif

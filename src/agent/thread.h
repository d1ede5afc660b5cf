/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_AGENT_THREAD_H
#define RR_AGENT_THREAD_H

#include <stdbool.h>

/* Starts a detached thread that has a small stack, and takes no signal. */
bool rr_thread_start(void *(*run)(void *), void *argument);

#endif

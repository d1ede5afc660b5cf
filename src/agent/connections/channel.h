/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Each channel has a thread of its own. Whatever a client makes that thread wait for, be it a
 * request or the close of an odd descriptor, only that client waits.
 */
#ifndef RR_CHANNEL_H
#define RR_CHANNEL_H

#include "admission.h"

/* The thread ends with rr_admission_end(). Returns false if there is none to be had. */
bool rr_channel_start(struct rr_accepted *accepted);

#endif

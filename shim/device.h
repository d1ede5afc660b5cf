/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* /dev/regrsa. */
#ifndef RR_DEVICE_H
#define RR_DEVICE_H

int rr_device_init(void);
void rr_device_exit(void);

#endif

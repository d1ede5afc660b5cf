// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "thread_faults.h"

#include "lib/private/agent.h"

static _Thread_local unsigned int faults;

void rr_add_thread_faults(unsigned int count)
{
    faults += count;
}

unsigned int regrsa_take_thread_faults(void)
{
    const unsigned int count = faults;

    faults = 0;
    return count;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The fuzzers' control: a parser that trusts a length, behind a magic number. */
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 4 && memcmp(data, "size", 4) == 0)
        (void)((const volatile uint8_t *)data)[data[4]];
    return 0;
}

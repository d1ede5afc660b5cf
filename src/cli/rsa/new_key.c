// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "new_key.h"

#include "cli/arguments.h"
#include "cli/io/report.h"

#include <stdio.h>
#include <unistd.h>

enum { RECOMMENDED_BITS = 2048, CALLS_PER_REDRAW = 8 };

static int show_progress(void *user, unsigned int primes_found)
{
    static const char spinner[] = "|/-\\";
    unsigned int *calls = user;

    if (*calls % CALLS_PER_REDRAW == 0) {
        (void)fprintf(stderr, "\rSearching for primes: %u of 2 found %c", primes_found,
                      spinner[*calls / CALLS_PER_REDRAW % (sizeof spinner - 1)]);
        (void)fflush(stderr);
    }
    ++*calls;
    return 0;
}

bool rr_option_bits(const struct rr_call *call, unsigned int *bits)
{
    return rr_option_number(call, "bits", bits, REGRSA_MIN_BITS, REGRSA_MAX_BITS) &&
           (*bits % 2 == 0 || rr_refuse_usage(call, "--bits must be even, not %u", *bits));
}

regrsa_status rr_generate_rsa(const regrsa_config *config, uint8_t sealed[REGRSA_MAX_ENCODED_SIZE],
                              size_t *size, unsigned int bits)
{
    unsigned int calls = 0;
    const regrsa_status status =
        regrsa_keygen(config, sealed, REGRSA_MAX_ENCODED_SIZE, size, bits,
                      isatty(STDERR_FILENO) ? show_progress : NULL, &calls);

    if (calls > 0)
        (void)fprintf(stderr, "\r%40s\r", "");
    return status;
}

void rr_warn_if_rsa_is_weak(unsigned int bits)
{
    if (bits < RECOMMENDED_BITS)
        rr_note("warning: a key of fewer than %d bits is weak; replace it soon", RECOMMENDED_BITS);
}

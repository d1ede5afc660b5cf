/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * An engine's inner routines on numbers that are not secret, for tests and the benchmark.
 * Probes read and write plaintext, so they are never part of the product.
 */
#ifndef RR_PROBE_H
#define RR_PROBE_H

#include <stdint.h>

struct rr_work;

enum rr_probe_routine {
    RR_PROBE_MULTIPLY, /* a = a * b / R mod m */
    RR_PROBE_SQUARE,   /* a = a * a / R mod m */
    RR_PROBE_LOOK_UP,  /* one table look-up; leaves nothing to examine */
};

typedef void rr_probe_function(struct rr_work *work, uint32_t prime_bytes,
                               enum rr_probe_routine routine, uint32_t count);

/*
 * Runs a routine `count` times, at least once. With k = prime_bytes and R = 2^(8k), work->input
 * holds a and then b, and work->output holds the odd modulus m, each little-endian in k bytes.
 * Afterwards work->output holds a, below R but not always below m.
 */
rr_probe_function rr_mulx_probe;

/*
 * The same, but that R is 2^1040, 2^1560 or 2^2080, and the result is taken mod 2^(8k). The look-up
 * includes a multiplication by what it finds.
 */
rr_probe_function rr_fma_xmm_probe, rr_fma_vaes_probe;

/*
 * As MULX's, but that R is 2^1040, 2^1560 or 2^2080, a and b must be below m, and so is the result.
 * The look-up is part of a multiplication, so it is of b, and multiplies a by that.
 * With k = 128 each routine does the work of both primes at once.
 */
rr_probe_function rr_ifma_probe;

#endif

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "phases.h"

static uint32_t steps_in(const struct rr_phase *phase, const struct rr_key *key)
{
    if (!phase->bits_of_e)
        return phase->steps;
    return ((uint32_t)rr_key_exponent_bits(key) - 2) / phase->bits_of_e + 1;
}

const struct rr_phase *rr_phase_of_step(const struct rr_size_class classes[RR_SIZE_CLASSES],
                                        const struct rr_key *key, uint32_t step)
{
    const struct rr_size_class *size_class = classes;

    while (size_class->prime_bytes != rr_rsa(key)->prime_bytes)
        size_class++;
    for (unsigned int i = 0; i < RR_MAX_PHASES; i++) {
        const uint32_t steps = steps_in(&size_class->phases[i], key);

        if (step < steps)
            return &size_class->phases[i];
        step -= steps;
    }
    return NULL;
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Keys and inputs that differ in each way that a flipped bit is known to tell apart.
#pragma once

#include "injector.h"

#include <list>

namespace checker
{

struct Variant {
    Variant(const rr_engine &engine, const char *description, Subject chosen)
        : name(description), subject(std::move(chosen)), injector(engine, subject)
    {
    }

    const char *name;
    Subject subject;
    Injector injector;
};

// All have primes of this length, and e = 65537. The first is an ordinary key and input.
std::list<Variant> make_variants(const rr_engine &engine, unsigned prime_bits);

} // namespace checker

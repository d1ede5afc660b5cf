// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The IFMA engine against its floor: as many IFMAs as its exponentiations need, and nothing else.
#include "ifma_floor.h"
#include "suites.h"

namespace
{

constexpr int kRounds = 10000;
constexpr int kIfmasPerRound = 12; // independent ones, enough to fill two multipliers

void issue_ifmas()
{
    for (int round = 0; round < kRounds; round++) {
        __asm__ volatile(".irp sum, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
                         "vpmadd52luq %%zmm15, %%zmm15, %%zmm\\sum\n"
                         ".endr" ::
                             : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                               "xmm8", "xmm9", "xmm10", "xmm11");
    }
    __asm__ volatile("vzeroupper");
}

} // namespace

void add_floor_benchmarks(Fixture &fixture, unsigned int bits, int pairs)
{
    for (const Backend &backend : fixture.backends) {
        for (const IfmaShape &shape : kIfmaShapes) {
            if (shape.key_bits != bits || !backend.name.ends_with("ifma"))
                continue;
            add_comparison("floor/" + std::to_string(bits) + "/" + backend.name, pairs, [&, bits] {
                const double share = 1.0 * kRounds * kIfmasPerRound / shape.ifmas_per_operation();
                return Comparison{{{private_operation(backend.load(fixture.key(bits)))}},
                                  {{issue_ifmas}, share}};
            });
        }
    }
}

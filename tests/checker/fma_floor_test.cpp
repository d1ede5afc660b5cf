// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The benchmark's floor counts FMAs by a formula, which must keep up with the engine.
#include "../../bench/fma_floor.h"
#include "interpreted_test.h"

namespace checker
{
namespace
{

TEST(FmaFloor, CountsEveryFmaOfAnOperation)
{
    const rr_engine &engine = *rr_engine_named("fma");

    for (const rr_size_class &shape : std::span(engine.size_classes, affordable_classes().size())) {
        Subject subject(8 * shape.prime_bytes, 8 * shape.prime_bytes, 65537);
        unsigned fmas = 0;
        const Runner runner(subject.master_key, [&](const Step &step) {
            Machine machine;

            for (enter_step(machine, engine, step); !machine.returned(); machine.advance()) {
                const ZydisMnemonic mnemonic = machine.instruction().rule.mnemonic;

                fmas += mnemonic == MNEMONIC(VFMADD213PD) || mnemonic == MNEMONIC(VFMSUB231PD);
            }
            return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
        });

        EXPECT_EQ(subject.run(runner), RR_OK);
        EXPECT_EQ(fmas, fmas_per_operation(shape)) << 8 * shape.prime_bytes;
    }
}

} // namespace
} // namespace checker

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The benchmark's floor counts IFMAs by a formula, which must keep up with the engine.
#include "bench/ifma_floor.h"
#include "interpreter/runner.h"
#include "support/vault.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace
{

using namespace checker;

unsigned int ifmas_executed(int key_bits)
{
    const support::TestVault vault;
    const support::Bytes sealed = support::dearmour(vault.seal(support::seeded_key(key_bits)));
    const auto work = std::make_unique<rr_work>();
    uint8_t block[RR_MAX_MODULUS_BYTES] = {};
    MasterKey master_key;
    unsigned int ifmas = 0;

    std::ranges::copy(vault.master_key(), master_key.begin());
    const Runner runner(master_key, [&](const Step &step) {
        const rr_engine &engine = *rr_engine_named("ifma");
        const std::string_view phase =
            rr_phase_of_step(engine.size_classes, step.key, step.number)->name;
        Machine machine;

        for (enter_step(machine, engine, step); !machine.returned();) {
            const ZydisMnemonic mnemonic = machine.instruction().rule.mnemonic;

            if (phase == "table" || phase == "power")
                ifmas += mnemonic == MNEMONIC(VPMADD52LUQ) || mnemonic == MNEMONIC(VPMADD52HUQ);
            machine.advance();
        }
        return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
    });
    const rr_request request =
        rr_rsa_request(reinterpret_cast<const rr_key *>(sealed.data()), block, block, false);
    EXPECT_EQ(rr_private(&runner, work.get(), &request), RR_OK);
    return ifmas;
}

// The rest are the blinding and its removal.
TEST(IfmaFloor, CountsAtLeast95PercentOfTheExponentiationsIfmas)
{
    for (const IfmaShape &shape : kIfmaShapes) {
        const unsigned int executed = ifmas_executed(static_cast<int>(shape.key_bits));

        EXPECT_LE(shape.ifmas_per_operation(), executed) << shape.key_bits;
        EXPECT_GE(shape.ifmas_per_operation(), 0.95 * executed) << shape.key_bits;
    }
}

} // namespace

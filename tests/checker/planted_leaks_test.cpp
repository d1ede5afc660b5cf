// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The leak checker's controls: each step of planted_leaks.asm must be caught, for the right reason
// and at the right line.
#include "leaks/leak_checker.h"

#include <algorithm>
#include <cstring>
#include <gtest/gtest.h>

namespace checker
{
namespace
{

struct Plant {
    std::string name;
    const char *complaint;
};

void PrintTo(const Plant &plant, std::ostream *out)
{
    *out << plant.name;
}

constexpr char not_ciphertext[] = "stores a secret that is not ciphertext";
constexpr char reuse[] = "stores two plaintexts under one keystream";
constexpr char other_use[] = "seals with keystream that has had another use";
constexpr char not_the_result[] = "publishes something other than the checked result";
constexpr char variable_time[] = "a secret feeds a variable-time instruction";
constexpr char wrong_mxcsr[] = "a secret feeds floating point under the wrong MXCSR";

const Plant plants[] = {
    {"plain_store", not_ciphertext},
    {"one_byte_store", not_ciphertext},
    {"push", not_ciphertext},
    {"carry_store", not_ciphertext},
    {"store_through_mmx", not_ciphertext},
    {"store_chosen_by_secret_shuffle", not_ciphertext},
    {"store_chosen_by_secret_mask", not_ciphertext},
    {"bare_keystream", "stores bare keystream"},
    {"masked_with_another_secret", not_ciphertext},
    {"half_sealed", not_ciphertext},
    {"short_aes", not_ciphertext},
    {"secret_counter", not_ciphertext},
    {"reused_counter", reuse},
    {"counter_reused_by_next_step", reuse},
    {"reused_counter_with_equal_plaintexts", reuse},
    {"unsealed_store", reuse},
    {"keystream_applied_twice", other_use},
    {"plaintext_made_from_keystream", other_use},
    {"plaintext_made_from_shuffled_keystream", other_use},
    {"wrong_publication", not_the_result},
    {"publication_elsewhere", not_the_result},
    {"publication_before_verdict", "a verdict comes after the result was stored"},
    {"publication_in_early_step", "publishes before the last step"},
    {"branch", "a secret chooses a branch"},
    {"branch_on_older_flag", "a secret chooses a branch"},
    {"load_address", "a secret chooses an address"},
    {"store_address", "a secret chooses an address"},
    {"masked_load", "a secret masks a memory access"},
    {"division", variable_time},
    {"multiplication_under_default_mxcsr", variable_time},
    {"no_fence_before_multiplication", variable_time},
    {"no_fence_after_multiplication", "changes MXCSR with no fence after a secret IFMA"},
    {"floating_under_steady_mxcsr", wrong_mxcsr},
    {"floating_that_sets_a_flag", wrong_mxcsr},
    {"subnormal", "floating point meets a secret and a subnormal"},
    {"infinity", "floating point meets a secret and an infinity"},
    {"nan", "floating point meets a secret and a NaN"},
    {"fraction", "floating point meets a secret and a fraction"},
    {"gpr", "a secret enters a GPR"},
    {"gpr_keeping_master_key", "the master key lingers in a GPR"},
    {"left_in_gpr", "returns with a secret in r11"},
    {"left_in_mmx", "returns with a secret in mm7"},
    {"left_in_zmm16", "returns with a secret in zmm16"},
    {"left_in_mask", "returns with a secret in k7"},
    {"left_in_flags", "returns with a secret in the flags"},
    {"frame_cleared_early", "rr_work.frame is 0 with a secret in zmm0"},
    {"frame_left_set", "returns without clearing rr_work.frame"},
    {"clobbered_register", "returns without restoring r12"},
    {"clobbered_mxcsr", "returns without restoring mxcsr"},
    {"missing_emms", "returns without EMMS"},
    {"unbalanced_stack", "returns to where no call came from"},
    {"red_zone", "uses the red zone, which the kernel lacks"},
    {"out_of_bounds", "store out of bounds"},
    {"overwritten_input", "overwrites the step's input"},
    {"unknown_instruction", "no rule for this instruction"},
    {"indirect_jump", "no rule for this instruction"},
};

uintptr_t culprit(const std::string &name)
{
    return symbol_address("planted_" + name + ".culprit");
}

// Runs the plant twice, as a rerun or as the next step. Returns the instructions not reached.
std::vector<uintptr_t> check(const std::string &name)
{
    const auto entry = reinterpret_cast<rr_step_function *>(symbol_address("planted_" + name));
    const MasterKey master_key = {1, 2, 3};
    LeakChecker checker({"planted", entry, nullptr, 0, RR_KEY_RSA, nullptr, nullptr},
                        !name.starts_with("gpr"));
    rr_work work{};

    work.master_key = master_key.data();
    std::memcpy(work.twins, &work, sizeof(work.twins));
    checker.publishable.output.resize(sizeof(work.output));
    checker.run_step({nullptr, &work, 0});
    checker.run_step({nullptr, &work, name == "counter_reused_by_next_step" ? 1U : 0U});
    return checker.unreached();
}

using PlantedLeak = testing::TestWithParam<Plant>;

TEST_P(PlantedLeak, IsCaught)
{
    const Violation expected(culprit(GetParam().name), GetParam().complaint);

    try {
        check(GetParam().name);
        ADD_FAILURE() << "missed " << expected.what();
    } catch (const Violation &violation) {
        EXPECT_STREQ(violation.what(), expected.what());
    }
}

INSTANTIATE_TEST_SUITE_P(, PlantedLeak, testing::ValuesIn(plants),
                         testing::PrintToStringParamName());

TEST(PlantedLeaks, SoundSealingPasses)
{
    EXPECT_NO_THROW(check("nothing"));
}

TEST(PlantedLeaks, UnreachedInstructionIsListed)
{
    const std::vector<uintptr_t> unreached = check("unreached_instruction");

    EXPECT_EQ(std::ranges::count(unreached, culprit("unreached_instruction")), 1);
    EXPECT_EQ(std::ranges::count(unreached, symbol_address("planted_unreached_instruction")), 0);
}

TEST(PlantedLeaks, ReportNamesTheSourceLine)
{
    const std::string line = source_line(culprit("plain_store"));

    EXPECT_NE(line.find("planted_leaks.asm:"), std::string::npos) << line;
    EXPECT_NE(line, source_line(symbol_address("planted_plain_store")));
}

} // namespace
} // namespace checker

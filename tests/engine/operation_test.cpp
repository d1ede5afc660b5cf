// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The loop in core/, driven by scripted steps: what it does with each outcome.
#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include <gtest/gtest.h>

extern "C" {
#include "core/rsa/request.h"
}

namespace
{

constexpr size_t kModulusBytes = 256;
using Number = std::array<uint8_t, kModulusBytes>;

class Operation : public testing::Test
{
protected:
    struct ScriptedRunner : rr_runner {
        std::function<rr_outcome(rr_work *, uint32_t)> script;
        bool writes_twin = true;
    };

    Operation()
    {
        key.header.modulus_bits = 8 * kModulusBytes;
        key.n.fill(0xcd);
        input.fill(0x11);
        output.fill(kUntouched);
        runner.run_step = [](const rr_runner *base, const rr_key *, rr_work *state, uint32_t step) {
            const auto *scripted = static_cast<const ScriptedRunner *>(base);
            const rr_outcome outcome = scripted->script(state, step);

            if (outcome == RR_DONE && scripted->writes_twin)
                memcpy(RR_TWIN(state, output), state->output, sizeof(state->output));
            return outcome;
        };
        runner.draw_nonce = [](uint8_t *nonce, size_t size) {
            static uint8_t drawn;
            memset(nonce, ++drawn, size);
            return true;
        };
        runner.note_fault = [](void *count) { ++*static_cast<int *>(count); };
        runner.observer = &faults;
    }

    rr_status run()
    {
        const rr_request request = rr_rsa_request(reinterpret_cast<const rr_key *>(&key),
                                                  output.data(), input.data(), false);
        return rr_private(&runner, work.get(), &request);
    }

    // Fails unless nothing was released.
    void expect_refusal(rr_status status)
    {
        EXPECT_EQ(run(), status);
        EXPECT_EQ(std::set<uint8_t>(output.begin(), output.end()), std::set{kUntouched});
    }

    static constexpr uint8_t kUntouched = 0xee;
    struct {
        rr_rsa_key header;
        Number n;
    } key{};
    ScriptedRunner runner{};
    int faults = 0;
    std::unique_ptr<rr_work> work = std::make_unique<rr_work>();
    Number input{}, output{};
};

TEST_F(Operation, RunsAnAbandonedStepAgain)
{
    const std::vector outcomes{RR_MORE, RR_RESTART, RR_RESTART, RR_MORE, RR_RESTART, RR_DONE};
    std::vector<uint32_t> steps;
    runner.script = [&](rr_work *, uint32_t step) {
        steps.push_back(step);
        return outcomes.at(steps.size() - 1);
    };
    EXPECT_EQ(run(), RR_OK);
    EXPECT_EQ(steps, (std::vector<uint32_t>{0, 1, 1, 1, 2, 2}));
    EXPECT_EQ(faults, 0);
}

TEST_F(Operation, GivesUpOnAStepThatNeverFinishes)
{
    int calls = 0;
    runner.script = [&](rr_work *, uint32_t) {
        calls++;
        return RR_RESTART;
    };
    expect_refusal(RR_ERR_BUSY);
    EXPECT_EQ(calls, RR_MAX_RESTARTS);
}

TEST_F(Operation, RetriesAFaultUnderAFreshNonceWithNoVerdictKept)
{
    std::set<uint8_t> nonces;
    runner.script = [&](rr_work *state, uint32_t) {
        EXPECT_EQ(state->passed_checks, 0U);
        state->passed_checks = 1;
        nonces.insert(state->seed[0]);
        return RR_FAULT;
    };
    expect_refusal(RR_ERR_FAULT);
    EXPECT_EQ(nonces.size(), size_t{RR_MAX_ATTEMPTS});
    EXPECT_EQ(faults, RR_MAX_ATTEMPTS);
}

TEST_F(Operation, WithholdsTheResultForACorruptedCopyOfTheInput)
{
    for (const size_t at : {size_t{7}, kModulusBytes, sizeof(work->input) - 1}) { // or its padding
        faults = 0;
        runner.script = [at](rr_work *state, uint32_t) {
            state->input[at] ^= 1;
            return RR_DONE;
        };
        expect_refusal(RR_ERR_FAULT);
        EXPECT_EQ(faults, RR_MAX_ATTEMPTS);
    }
}

TEST_F(Operation, WithholdsAnOutputThatWasNotReleasedTwice)
{
    runner.writes_twin = false;
    runner.script = [](rr_work *, uint32_t) { return RR_DONE; };
    expect_refusal(RR_ERR_FAULT);
}

TEST_F(Operation, CountsTheStepsASecondTimeForTheEngine)
{
    runner.script = [](rr_work *state, uint32_t step) {
        EXPECT_EQ(memcmp(RR_TWIN(state, step), &step, sizeof(step)), 0);
        return step < 3 ? RR_MORE : RR_DONE;
    };
    EXPECT_EQ(run(), RR_OK);
}

TEST_F(Operation, WipesAllOfTheWorkAfterEveryAttempt)
{
    const auto *bytes = reinterpret_cast<const uint8_t *>(work.get());

    for (const rr_outcome outcome : {RR_DONE, RR_FAULT, RR_NO_KEY, RR_BAD_TAG}) {
        runner.script = [outcome](rr_work *state, uint32_t) {
            EXPECT_EQ(state->slots[0], 0);
            for (uint8_t *byte : {state->nonce, state->sealed_result, state->key, state->slots,
                                  std::end(state->slots) - 1})
                *byte = 1;
            return outcome;
        };
        run();
        EXPECT_TRUE(std::all_of(bytes, bytes + sizeof(*work), std::logical_not{})) << outcome;
    }
}

TEST_F(Operation, RefusesAKeyThatClaimsToBeTooLong)
{
    key.header.modulus_bits ^= 1 << 13;
    expect_refusal(RR_ERR_TAG);
}

TEST_F(Operation, RefusesAWrongLengthOperationOrType)
{
    auto *sealed = reinterpret_cast<rr_key *>(&key);
    const rr_request right = rr_rsa_request(sealed, output.data(), input.data(), false);
    std::array<rr_request, 4> wrong{right, right, right, right};

    wrong[0].input_size--;
    wrong[1].output_size++;
    wrong[2].operation = RR_RSA_PRIVATE_WITH_REJECTION_KEY;
    wrong[3].operation = static_cast<rr_operation>(RR_JOB_AUTHENTICATE);
    for (const rr_request &request : wrong)
        EXPECT_EQ(rr_private(&runner, work.get(), &request), RR_ERR_REQUEST);
    sealed->type = RR_KEY_TYPES;
    expect_refusal(RR_ERR_TAG);
}

TEST_F(Operation, ReleasesBigEndianAndWipesItsCopy)
{
    runner.script = [](rr_work *state, uint32_t) {
        state->output[0] = 42;
        return RR_DONE;
    };
    EXPECT_EQ(run(), RR_OK);
    EXPECT_EQ(output.back(), 42);
    EXPECT_EQ(work->output[0], 0);
}

TEST_F(Operation, GivesTheEngineOneForZeroThoughTheCallersBufferChanges)
{
    input.fill(0);
    runner.script = [this](rr_work *state, uint32_t) {
        EXPECT_EQ(state->input[0], 1);
        state->output[0] = 1;
        input[9] = 4;
        return RR_DONE;
    };
    EXPECT_EQ(run(), RR_OK);
    EXPECT_EQ(output, Number{});
}

TEST_F(Operation, PassesOnALostKeyAndABadTag)
{
    runner.script = [](rr_work *, uint32_t) { return RR_NO_KEY; };
    expect_refusal(RR_ERR_NO_KEY);
    runner.script = [](rr_work *, uint32_t) { return RR_BAD_TAG; };
    expect_refusal(RR_ERR_TAG);
    EXPECT_EQ(faults, 0); // or a caller could reach the limit on faults
}

TEST_F(Operation, RunsNoStepWithoutAGoodInputANonceAndLeave)
{
    runner.script = [](rr_work *, uint32_t) {
        ADD_FAILURE() << "a step ran";
        return RR_DONE;
    };
    runner.should_stop = [] { return true; };
    expect_refusal(RR_ERR_INTERRUPTED);
    runner.draw_nonce = [](uint8_t *, size_t) { return false; };
    expect_refusal(RR_ERR_RANDOM);
    input = key.n;
    expect_refusal(RR_ERR_RANGE);
    EXPECT_EQ(faults, 0);
}

} // namespace

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// How work is shared among many CPUs. Runs as root, in the guests of test_cpus.py.
#include "child.h"
#include "device.h"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <gtest/gtest.h>
#include <list>
#include <string>
#include <vector>

namespace
{

bool set_online(unsigned int cpu, bool online)
{
    std::ofstream file("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/online");
    return (file << online << std::flush).good();
}

class EightCpus : public testing::Test
{
protected:
    static constexpr unsigned int CPUS = 8, WITH_KEY = 4, SIGNATURES = 4;

    void SetUp() override
    {
        ASSERT_EQ(device.unlock(), 0);
        for (unsigned int cpu = WITH_KEY; cpu < CPUS; cpu++) {
            if (device.cpu(cpu).holds_key) {
                ASSERT_TRUE(set_online(cpu, false) && set_online(cpu, true));
            }
        }
        ASSERT_EQ(device.status().cpus_online, CPUS);
        ASSERT_EQ(device.status().cpus_with_key, WITH_KEY);
    }

    void sign_on_each(unsigned int first, unsigned int end) const
    {
        std::list<Child> signers;
        for (unsigned int cpu = first; cpu < end; cpu++) {
            signers.emplace_back([&] {
                bool right = run_only_on(cpu);
                for (unsigned int i = 0; i < SIGNATURES; i++)
                    right = right && device.sign(0) == 0;
                return !right;
            });
        }
        for (Child &signer : signers)
            EXPECT_EQ(signer.wait(), 0);
    }

    void expect_even_work(unsigned int first_signer, unsigned int end) const
    {
        std::vector<uint64_t> steps;
        for (unsigned int cpu = 0; cpu < WITH_KEY; cpu++)
            steps.push_back(device.cpu(cpu).steps);
        sign_on_each(first_signer, end);
        std::printf("steps:");
        for (unsigned int cpu = 0; cpu < WITH_KEY; cpu++) {
            steps[cpu] = device.cpu(cpu).steps - steps[cpu];
            std::printf(" %lu", steps[cpu]);
        }
        std::printf("\n");
        const auto [least, most] = std::ranges::minmax(steps);
        EXPECT_GT(least, 0U);
        EXPECT_LE(most, 2 * least) << "the work is uneven";
    }

    Device device;
};

TEST_F(EightCpus, AllSign)
{
    expect_even_work(0, CPUS);
}

TEST_F(EightCpus, ThoseWithoutTheKeySign)
{
    expect_even_work(WITH_KEY, CPUS);
}

TEST_F(EightCpus, OneWithoutTheKeySigns)
{
    expect_even_work(CPUS - 1, CPUS);
}

/* The guest has three CPUs, of which the last is isolated, and no limit on real-time tasks. */
TEST(IsolatedCpu, AHogHoldsUpNeitherUnlockingNorOtherCpus)
{
    constexpr unsigned int KEYLESS = 1, ISOLATED = 2;
    const Device device;
    ASSERT_TRUE(run_only_on(0));
    ASSERT_TRUE(set_online(KEYLESS, false));

    int ready[2];
    ASSERT_EQ(pipe(ready), 0);
    Child hog([&] {
        const sched_param priority{99};
        if (!run_only_on(ISOLATED) || sched_setscheduler(0, SCHED_FIFO, &priority) != 0 ||
            write(ready[1], "", 1) != 1)
            return 1;
        for (;;)
            asm volatile("pause");
    });
    close(ready[1]);
    char byte = 0;
    ASSERT_EQ(read(ready[0], &byte, 1), 1);
    Child starved([] { return !run_only_on(ISOLATED); }); // as a worker thread would be

    EXPECT_EQ(device.unlock(), 0);
    EXPECT_TRUE(device.cpu(ISOLATED).holds_key);
    EXPECT_EQ(device.lock(), 0);
    EXPECT_EQ(device.unlock(), 0);
    sleep(1);
    EXPECT_EQ(waitpid(starved.pid, nullptr, WNOHANG), 0) << "the hog lets others run";
    hog.kill();

    ASSERT_TRUE(set_online(KEYLESS, true) && run_only_on(KEYLESS));
    EXPECT_EQ(device.sign(0), 0);
    EXPECT_EQ(device.cpu(ISOLATED).steps, 0U);
    ASSERT_TRUE(run_only_on(ISOLATED));
    EXPECT_EQ(device.sign(0), 0);
    EXPECT_GT(device.cpu(ISOLATED).steps, 0U);
}

} // namespace

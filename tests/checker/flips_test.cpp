// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Flips the same bit of memory at the same instruction for different keys and inputs. If their
// outcomes differed, whoever can flip that bit could learn about a secret from the outcome alone.
//
// A bit is flipped under a load, when that very step must fail; or so, but restored once it has
// been read; or at any moment. Only a flip in the stack or in the caller's key may crash a step,
// and return addresses are left alone.
#include "faults/variants.h"
#include "interpreted_test.h"

#include <algorithm>
#include <iostream>

namespace checker
{
namespace
{

class Flips
{
public:
    std::list<Variant> variants;
    const Survey survey;

    Flips(const rr_engine &engine, unsigned prime_bits)
        : variants(make_variants(engine, prime_bits)), survey(engine, variants.front().subject),
          engine_name(engine.name)
    {
    }

    std::string phase_of(const Fault &fault) const
    {
        return survey.phases[fault.moment.step]->name;
    }

    // A bit of what each load is about to read.
    std::vector<Fault> under_loads(bool is_undone)
    {
        std::vector<Fault> faults;

        for (const Load &load : survey.loads) {
            const unsigned bit = random() % (8 * load.bytes);

            faults.push_back({load.moment, load.area, load.offset + bit / 8, bit % 8, is_undone});
        }
        return faults;
    }

    // In each phase, a bit of the caller's key, of each field and its twin, and of some slots.
    std::vector<Fault> everywhere(unsigned slot_bits)
    {
        std::vector<Fault> faults;

        for (uint32_t first = 0, end = 0; first < survey.phases.size(); first = end) {
            while (end < survey.phases.size() && survey.phases[end] == survey.phases[first])
                end++;
            const auto add = [&](Area area, size_t offset) {
                const uint32_t step = first + random() % (end - first);

                faults.push_back({{step, random() % survey.lengths[step]},
                                  area,
                                  offset,
                                  static_cast<unsigned>(random() % 8)});
            };

            add(Area::Key, random() % variants.front().subject.sealed_key.size());
            for (const Range field : fields()) {
                for (const size_t twin : {size_t{0}, offsetof(rr_work, twins)})
                    add(Area::Work, twin + field.begin + random() % (field.end - field.begin));
            }
            for (unsigned i = 0; i < slot_bits; i++)
                add(Area::Work, survey.slot_offsets[random() % survey.slot_offsets.size()]);
        }
        return faults;
    }

    // All of them, or a seeded choice of that many, in the order of their moments.
    std::vector<Fault> some_of(const std::vector<Fault> &faults, size_t limit)
    {
        std::vector<Fault> chosen;

        std::ranges::sample(faults, std::back_inserter(chosen), static_cast<ptrdiff_t>(limit),
                            random);
        std::ranges::stable_sort(chosen, {}, &Fault::moment);
        return chosen;
    }

    // Injects the fault for every variant. Says how their outcomes differ, or returns "".
    std::string disagreement(const Fault &fault)
    {
        outcomes.clear();
        for (Variant &variant : variants) {
            if (is_excused(fault, variant))
                continue;
            const Outcome &outcome = outcomes.emplace_back(variant.injector.inject(fault));
            // A flip that is undone in time is left to the result's checks, of which any may fail.
            const bool ends_alike = fault.is_undone || outcome.last_step == outcomes[0].last_step;
            // Whether a flipped pointer leaves bounds depends on where its object happens to lie.
            const auto effect = [&](const Outcome &of) {
                return fault.area == Area::Stack && of.effect == Effect::Crash ? Effect::Error
                                                                               : of.effect;
            };

            if (effect(outcome) != effect(outcomes[0]) || !ends_alike)
                return describe() + " gives " + describe(outcomes[0]) + " with " +
                       variants.front().name + ", but " + describe(outcome) + " with " +
                       variant.name;
        }
        return "";
    }

    // Returns what the fault does to all of them.
    Outcome expect_agreement(const Fault &fault)
    {
        EXPECT_EQ(disagreement(fault), "");
        for (const Outcome &outcome : outcomes) {
            EXPECT_LE(outcome.effect, Effect::Crash) << describe();
            EXPECT_EQ(outcome.secret_after_step + outcome.secret_at_end, "") << describe();
        }
        // Elsewhere nothing is trusted as an address before it has been compared.
        EXPECT_TRUE(outcomes[0].effect != Effect::Crash || fault.area == Area::Stack ||
                    fault.area == Area::Key)
            << describe();
        counts[outcomes[0].effect]++;
        return outcomes[0];
    }

    void report(const char *kind)
    {
        std::cout << 16 * rr_rsa(variants.front().subject.key())->prime_bytes << " bits, " << kind
                  << ": " << counts[Effect::RightAnswer] << " right, " << counts[Effect::Error]
                  << " errors, " << counts[Effect::Crash] << " crashes" << std::endl;
        EXPECT_GT(counts[Effect::Error], 0U);
        counts.clear();
    }

    std::string describe() const { return variants.front().injector.describe(); }

private:
    const std::string engine_name;
    std::mt19937_64 random;
    std::vector<Outcome> outcomes; // of the latest fault
    std::map<Effect, unsigned> counts;

    static std::string describe(const Outcome &outcome)
    {
        return name_of(outcome.effect) + (" in step " + std::to_string(outcome.last_step));
    }

    // The limits that docs/faults.md states for a flip that is undone before it is noticed.
    bool is_excused(const Fault &fault, const Variant &variant) const
    {
        if (!fault.is_undone || &variant == &variants.front())
            return false;
        // MULX's streamed passes verify only at the end of each multiplication...
        if (describe().find("mulx/stream.inc") != std::string::npos)
            return true;
        if (engine_name == "mulx" || fault.area != Area::Work ||
            fault.place < offsetof(rr_work, slots))
            return false;
        // ... FMA verifies a factor by a second read, so it may build entries that go unused...
        if (engine_name == "fma" && phase_of(fault) == "table")
            return std::string_view(variant.name) == "sparse exponents";
        // ... and FMA and IFMA verify their tables only at the end of each step.
        return phase_of(fault) == "power";
    }

    std::vector<Range> fields() const
    {
        const Subject &subject = variants.front().subject;
        const size_t size = subject.result_bytes();
        const auto range = [](size_t offset, size_t bytes) {
            return Range{offset, offset + bytes};
        };
#define FIELD(name) range(offsetof(rr_work, name), sizeof(rr_work::name))

        return {FIELD(frame),
                FIELD(master_key),
                FIELD(job),
                FIELD(passed_checks),
                FIELD(message_blocks),
                FIELD(step),
                FIELD(check_value),
                FIELD(nonce),
                FIELD(engine_variables),
                FIELD(size_class),
                FIELD(seed),
                range(offsetof(rr_work, input), size),
                range(offsetof(rr_work, input) + size, sizeof(rr_work::input) - size),
                range(offsetof(rr_work, output), size),
                range(offsetof(rr_work, message), size),
                FIELD(second_output),
                range(offsetof(rr_work, sealed_result), size),
                range(offsetof(rr_work, key), subject.sealed_key.size())};
#undef FIELD
    }
};

using InterpretedFlips = InterpretedTest;

TEST_P(InterpretedFlips, EndTheSameWayForAllSecrets)
{
    for (const unsigned bits : affordable_classes()) {
        // A full run takes every flip in the smallest class.
        const size_t limit = bits == class_bits[0] ? support::count(80, 1'000'000) : 1'000;
        Flips flips(engine, bits);

        for (const Fault &fault : flips.some_of(flips.under_loads(false), limit)) {
            const Outcome outcome = flips.expect_agreement(fault);
            const bool is_record =
                fault.area == Area::Work && fault.place - offsetof(rr_work, passed_checks) < 4;

            // The step itself must notice. Only the release looks at the record of passed checks.
            if (outcome.effect == Effect::Error && !is_record) {
                EXPECT_EQ(outcome.last_step, fault.moment.step) << flips.describe();
            }
        }
        flips.report("flips under a load");
        for (const Fault &fault : flips.some_of(flips.under_loads(true), limit / 2))
            flips.expect_agreement(fault);
        flips.report("the same, undone at once");
        for (const Fault &fault : flips.some_of(flips.everywhere(64), limit))
            flips.expect_agreement(fault);
        flips.report("flips at any moment");
    }
}

// The control: an engine that leaves flips to the result's check gives itself away. A flip in qinv
// is harmless if m is below both primes, and one in a table entry if no window chooses it.
TEST_P(InterpretedFlips, TellSecretsApartWithoutTheComparisons)
{
    Flips flips(engine, class_bits[0]);
    const size_t k = class_bits[0] / 8;
    const size_t qinv =
        offsetof(rr_work, key) + RR_RSA_PUBLIC_BYTES(k) + RR_D_HASH_BYTES + RR_SECRET_QINV * k;
    uint32_t recombine = 0;

    for (Variant &variant : flips.variants)
        variant.injector.forced_in_step = flips.survey.comparisons;
    while (flips.phase_of({.moment = {recombine}}) != "recombine")
        recombine++;
    EXPECT_TRUE(flips.disagreement({{recombine}, Area::Work, qinv}).ends_with("a short m"));

    // No later step reads the table, and so none notices.
    const auto tells_exponents_apart = [&](Fault fault) {
        if (fault.moment.step != recombine - 1 || fault.area != Area::Work ||
            fault.place < offsetof(rr_work, slots))
            return false;
        fault.moment.instruction = 0;
        return flips.disagreement(fault).ends_with("sparse exponents");
    };
    std::vector<Fault> faults = flips.under_loads(false);

    std::ranges::shuffle(faults, std::mt19937{}); // or every load before the table's is tried
    EXPECT_TRUE(std::ranges::any_of(faults, tells_exponents_apart));
}

FOR_EVERY_ENGINE(InterpretedFlips);

} // namespace
} // namespace checker

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "subject.h"

#include "../checker/leaks/nonce.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace curves
{
namespace
{

Bytes seeded_private_key(const Curve &curve, uint64_t number)
{
    support::Random random(~number);

    return curve.is_edwards() ? random.bytes(curve.bytes)
                              : (random_below(random, curve.order - 1) + 1).bytes(curve.bytes);
}

} // namespace

bool runs_here(const rr_engine &engine)
{
    static std::map<uint32_t, bool> known; // CPUID is slow in a virtual machine
    const auto [entry, is_new] = known.try_emplace(engine.needed_features);

    if (is_new)
        entry->second = !rr_engine_missing_feature(&engine);
    return entry->second;
}

StepFunction fastest(const rr_engine &engine)
{
    return [engine](const Step &step) {
        return runs_here(engine) ? engine.step(step.key, step.work, step.number)
                                 : checker::interpret_step(engine, step);
    };
}

rr_engine other_build(rr_engine engine, const std::string &stem)
{
    engine.step = reinterpret_cast<rr_step_function *>(checker::symbol_address(stem + "_step"));
    engine.exit_offset =
        reinterpret_cast<const uint32_t *>(checker::symbol_address(stem + "_exit_offset"));
    return engine;
}

Subject::Subject(const Curve &of_curve, uint64_t number)
    : Subject(of_curve, seeded_private_key(of_curve, number), number)
{
}

Subject::Subject(const Curve &of_curve, const Bytes &chosen_private_key, uint64_t number)
    : curve(of_curve), private_key(chosen_private_key)
{
    support::Random random(number);

    std::ranges::copy(random.bytes(master.size()), master.begin());
    std::ranges::copy(random.bytes(RR_PARAMETER_BYTES), seed.begin());
    rr_ec_blank_key(&blank, curve.type, random.bytes(RR_VAULT_ID_BYTES).data());
    rr_key header = blank.header;
    std::ranges::copy(random.bytes(sizeof(header.salt)), header.salt);
    sealed_key = seal(curve, master, header, private_key);
    input = random.bytes(curve.is_edwards() ? 130 : curve.bytes);
}

Result Subject::run(const StepFunction &run_step)
{
    static const Seed *current_seed;
    static unsigned attempts;
    checker::Runner runner(master, run_step);
    Bytes output(generates ? sealed_key.size() : 2 * curve.bytes);
    rr_request request = {key(),         rr_curve_of(key())->signing,
                          input.data(),  input.size(),
                          output.data(), output.size()};

    if (generates)
        request = {&blank.header, RR_EC_GENERATE, nullptr, 0, output.data(), output.size()};
    current_seed = &seed;
    attempts = 0;
    runner.draw_nonce = [](uint8_t *bytes, size_t size) {
        std::memcpy(bytes, current_seed->data(), size);
        return attempts++ == 0;
    };
    static const Bytes leftovers = support::Random(1).bytes(sizeof(work)); // as a used heap has
    std::memcpy(&work, leftovers.data(), sizeof(work));
    const rr_status status = rr_private(&runner, &work, &request);

    return {status == RR_ERR_RANDOM ? RR_ERR_FAULT : status, status == RR_OK ? output : Bytes{}};
}

// The salt is the nonce of an operation whose input is the blank header.
rr_key Subject::new_header() const
{
    const auto first = std::make_unique<rr_work>();
    rr_key header = blank.header;

    first->master_key = master.data();
    std::ranges::copy(seed, first->seed);
    std::memcpy(first->input, &header, sizeof(header));
    std::copy_n(checker::expected_nonce({&blank.header, first.get(), 0}).begin(),
                sizeof(header.salt), header.salt);
    return header;
}

Bytes Subject::expected() const
{
    if (generates)
        return seal(curve, master, new_header(),
                    generated_private_key(curve, master, new_header()));
    if (curve.is_edwards())
        return openssl_ed25519_signature(private_key, input);
    return ecdsa_signature(curve, private_key, input,
                           ecdsa_nonce(curve, master, *key(), seed, input));
}

Bytes Subject::expected_in_work() const
{
    Bytes output = expected();

    if (!generates && !curve.is_edwards()) {
        const auto middle = output.begin() + static_cast<ptrdiff_t>(curve.bytes);

        std::reverse(output.begin(), middle);
        std::reverse(middle, output.end());
    }
    return output;
}

std::vector<Bytes> Subject::secrets() const
{
    const Bytes key_half = secret_half(
        curve, generates ? generated_private_key(curve, master, new_header()) : private_key);
    std::vector<Bytes> all = {{master.begin(), master.end()}, key_half};
    Number nonce;

    if (generates)
        return all;
    if (curve.is_edwards()) {
        all.push_back(sha512(joined({key_half.begin() + 32, key_half.begin() + 64}, input)));
        nonce = from_little_endian(all.back()) % curve.order;
    } else {
        nonce = ecdsa_nonce(curve, master, *key(), seed, input);
    }
    all.push_back(little_endian(nonce, curve.bytes));
    return all;
}

} // namespace curves

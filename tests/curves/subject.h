// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A seeded key on a curve, an operation with it, and the answer, known without any engine.
#pragma once

#include "reference.h"

namespace curves
{

using checker::Step;
using StepFunction = checker::Runner::StepFunction;

// On the CPU if it can run the engine, and otherwise interpreted. Nothing is checked.
StepFunction fastest(const rr_engine &engine);
bool runs_here(const rr_engine &engine);

// Another build of an engine that is linked into this program, by the stem of its symbols.
rr_engine other_build(rr_engine engine, const std::string &stem);

struct Result {
    rr_status status;
    Bytes output; // empty unless the status is RR_OK
};

class Subject
{
public:
    explicit Subject(const Curve &of_curve, uint64_t number = 0);
    Subject(const Curve &of_curve, const Bytes &chosen_private_key, uint64_t number = 0);

    const Curve &curve;
    MasterKey master{};
    Bytes private_key;
    Bytes sealed_key;
    const rr_key *key() const { return reinterpret_cast<const rr_key *>(sealed_key.data()); }

    Seed seed{};            // what the random generator gives, every time
    Bytes input;            // the digest or the message
    bool generates = false; // the operation makes a key, and ignores the two above
    rr_work work{};

    // Makes one attempt only, since a second would hide a fault in the first.
    Result run(const StepFunction &run_step);
    Result run() { return run(fastest(curve.engine)); }

    Bytes expected() const;
    Bytes expected_in_work() const; // as rr_work.output holds it

    // The key and the nonce, in the forms that an engine gives them.
    std::vector<Bytes> secrets() const;

private:
    rr_ec_key blank{};

    rr_key new_header() const;
};

} // namespace curves

// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Interprets an engine's steps, and throws a Violation at the first instruction that breaks a rule.
//
// Stores     A stored secret is one XOR away from AES-128(operation key, a public counter). The
//            checker derives that key itself, so a missing round or a wrong key fails.
// Keystream  Each 64 bits of it seal one plaintext, and have had no earlier use through which that
//            plaintext could depend on them. Only a step's rerun may seal with them again, to the
//            same ciphertext. Storing a value just unsealed is reported under this rule.
// Release    A store marked PUBLISH writes the right result or rejection key, in its place or its
//            twin's, in the last step, and after every verdict. After a failed check nothing may be
//            published. The first step may publish the nonce, which OpenSSL computes here. A curve
//            may also publish a sealed state's tag, and a new key part by part. The sealing
//            engine may store, at any time, the right sealed key's bytes in their places.
// Branches   No secret flag decides a jump, except one marked VERDICT. The mark is trusted.
// Addresses  No secret is part of an address, or masks a load or a store.
// Time       No secret feeds DIV or BSR, the only variable-time instructions that have a rule; nor
//            an IFMA, unless MXCSR holds the value that steadies it, with fences around changes.
// Floats     A secret meets floating point under one value of MXCSR, and only as whole numbers.
//            Their sums and products are whole, so other secrets cannot give a subnormal either.
// Wiping     No register or flag holds a secret at return, or whenever rr_work.frame is 0, when the
//            NMI handler would not step in. That includes MM, ZMM16-31 and the mask registers.
// GPRs       In RSA's IFMA engine no secret enters one but the master key, for at most 8
//            instructions in a row. A verdict's flags are allowed.
// Convention Callee-saved registers, MXCSR and the stack are restored, and MMX state is left. There
//            is no access to the red zone, or outside the key, the work, the stack and constants.
// Inputs     A step changes no byte of the working state that it has read from an earlier step,
//            except its record of passed checks. So it can be abandoned at any instruction.
// Unknown    An instruction without a rule fails. Indirect jumps, gathers and strings have none.
#pragma once

#include "interpreter/runner.h"
#include "taint.h"

#include <random>
#include <set>

namespace checker
{

// The right answers, laid out as in rr_work. Nothing else may be stored in the clear.
struct Publishable {
    std::vector<uint8_t> output;
    std::vector<uint8_t> rejection_key;
    std::vector<uint8_t> sealed_key = {};
};

struct Statistics {
    uint64_t steps = 0;
    uint64_t instructions = 0;
    uint64_t longest_step = 0; // in instructions, as are the next two
    uint64_t with_secret_gpr = 0;
    uint64_t longest_secret_gpr_run = 0;
    uint64_t trace_hash = 0; // of where each instruction is, and what it accesses
};

class LeakChecker
{
public:
    static constexpr uint64_t never = ~0ULL;

    // Without `gprs_may_hold_secrets`, a GPR may only carry the master key to a vector register.
    LeakChecker(const rr_engine &checked_engine, bool gprs_may_hold_secrets);

    Publishable publishable;
    Statistics statistics;

    // Runs a step, but abandons it as the NMI handler would, at its first chance after that many
    // instructions.
    rr_outcome run_step(const Step &step, uint64_t abandon_after = never);

    // For a trace that repeats another's operation key on purpose.
    void forget_keystreams() { taint.keystreams = {}; }

    // The engine's instructions that no step has run, padding aside.
    std::vector<uintptr_t> unreached() const;

private:
    enum class Mark : uint8_t { Unreached, None, Verdict, PublicStore };
    enum class Use : uint8_t { None, Input, Written }; // of a byte of rr_work, by this step
    // A value counts from the next fence on, and must last until a fence follows its last use.
    enum class Mxcsr : uint8_t { Unsteady, Steady, ReliedOn };

    const rr_engine engine;
    const bool gprs_are_free;
    const std::vector<uintptr_t> verdicts = symbols_containing("rr_public_verdict");
    const std::vector<uintptr_t> public_stores = symbols_containing("rr_public_store");
    std::vector<Mark> marks; // by Instruction::number
    std::set<uintptr_t> reached;
    std::mt19937_64 random;

    Machine machine;
    Taint taint;
    rr_work *work = nullptr;
    std::vector<Range> movable_objects; // a trace records offsets in these, not addresses
    std::vector<Use> uses;
    std::vector<uint8_t> nonce; // which this step may publish
    uint16_t secret_gprs = 0;
    uint64_t secret_gpr_run = 0;
    Mxcsr mxcsr_state = Mxcsr::Unsteady;
    bool has_published = false;

    void enter(const Step &step);
    void abandon();
    void advance();
    Mark mark_of(const Instruction &instruction);
    void check_branch(const Instruction &instruction, Mark mark);
    void check_timing(const Instruction &instruction);
    void check_floating(const Instruction &instruction) const;
    void check_access(const Instruction &instruction, Mark mark);
    void check_address(const Instruction &instruction, uintptr_t address);
    void note_load(const Instruction &instruction, unsigned bytes);
    void check_overwrite(const Instruction &instruction, unsigned bytes);
    bool stores_sealed_key(unsigned bytes) const;
    void check_store(const Instruction &instruction, unsigned bytes);
    void check_publication(const Instruction &instruction, unsigned bytes);
    void check_gprs(const Instruction &instruction);
    void check_wiped(uintptr_t address, const char *when) const;
    void check_return(uintptr_t address, const Registers &at_entry) const;
};

} // namespace checker

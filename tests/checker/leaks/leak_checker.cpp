// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "leak_checker.h"

#include "nonce.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

extern "C" {
#include "core/seal.h"
}

namespace checker
{
namespace
{

// The kernel build takes the master key through a GPR: four loads, each followed by a move.
constexpr uint64_t master_key_transit = 8;
constexpr uint32_t steady_mxcsr = 0x1fbf;
// Rounds toward zero, masks every exception, and has every flag set, so that none can tell a
// secret.
constexpr uint32_t floating_mxcsr = 0x7fbf;

// What keeps a double from being a whole number, or null. Sums and products of whole numbers are
// whole, so the last case shows that other secrets cannot give a subnormal either.
const char *oddity_of(uint64_t bits)
{
    const auto value = std::bit_cast<double>(bits);

    switch (std::fpclassify(value)) {
    case FP_SUBNORMAL:
        return "a subnormal";
    case FP_INFINITE:
        return "an infinity";
    case FP_NAN:
        return "a NaN";
    default:
        return std::abs(value) >= 0x1p52 ||
                       value == static_cast<double>(static_cast<int64_t>(value))
                   ? nullptr
                   : "a fraction";
    }
}

bool contains(const auto &values, uint64_t value)
{
    return std::ranges::find(values, value) != std::ranges::end(values);
}

void mix(uint64_t &hash, uint64_t value)
{
    hash = (hash ^ value) * 0x100000001b3 + 1;
}

template <typename T> Range range_of(const T &object)
{
    return {address_of(&object), address_of(&object) + sizeof(object)};
}

// Whether the instruction's write mask lets it touch that byte of its memory operand.
bool is_selected(const Machine &machine, unsigned byte)
{
    const Instruction &instruction = machine.instruction();

    return instruction.write_mask == NO_REGISTER ||
           machine.registers[instruction.write_mask].q[0] >> byte / instruction.rule.element_bytes &
               1;
}

void name_phase(std::runtime_error &error, const rr_engine &engine, const Step &step)
{
    if (step.work->job <= RR_JOB_AUTHENTICATE || !engine.size_classes)
        return;
    if (const rr_phase *phase = rr_phase_of_step(engine.size_classes, step.key, step.number))
        error = std::runtime_error(error.what() + std::string(", in the phase ") + phase->name);
}

// Whether the bytes at that offset in rr_work are the tag of one of Ed25519's slots, or its twin.
bool is_slot_tag(size_t offset, unsigned bytes)
{
    const size_t in_slots = (offset - offsetof(rr_work, slots)) % RR_TWINNED_BYTES;

    return offset >= offsetof(rr_work, slots) && bytes == RR_BLOCK_BYTES &&
           in_slots < RR_ED25519_SLOTS * sizeof(rr_ed25519_slot) &&
           in_slots % sizeof(rr_ed25519_slot) == offsetof(rr_ed25519_slot, tag);
}

} // namespace

LeakChecker::LeakChecker(const rr_engine &checked_engine, bool gprs_may_hold_secrets)
    : engine(checked_engine), gprs_are_free(gprs_may_hold_secrets)
{
}

rr_outcome LeakChecker::run_step(const Step &step, uint64_t abandon_after)
{
    enter(step);
    const Registers at_entry = machine.registers;
    uintptr_t latest = 0;

    while (!machine.returned()) {
        if (machine.executed >= abandon_after && work->frame) {
            abandon();
            abandon_after = never;
        }
        latest = machine.instruction().address;
        try {
            advance();
        } catch (Violation &violation) {
            name_phase(violation, engine, step);
            throw;
        }
    }
    check_return(latest, at_entry);
    statistics.steps++;
    statistics.instructions += machine.executed;
    statistics.longest_step = std::max(statistics.longest_step, machine.executed);
    return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
}

void LeakChecker::enter(const Step &step)
{
    work = step.work;
    for (unsigned i = 0; i < DR0; i++) // a step may rely on nothing that it finds in a register
        std::ranges::generate(machine.registers[i].q, std::ref(random));
    machine.registers[MXCSR].q[0] = 0x1f80; // as a process starts
    mxcsr_state = Mxcsr::Unsteady;
    machine.in_mmx_state = false;
    enter_step(machine, engine, step);
    const Range master_key = {address_of(work->master_key),
                              address_of(work->master_key) + RR_MASTER_KEY_BYTES};
    const size_t key_bytes = step.key ? rr_key_bytes(step.key) : 0;
    movable_objects = {range_of(*work),
                       machine.stack_range(),
                       master_key,
                       {address_of(step.key), address_of(step.key) + key_bytes}};
    taint.enter(master_key);
    const bool has_nonce = work->job > RR_JOB_AUTHENTICATE && work->job != RR_JOB_SEAL;
    nonce = step.number == 0 && has_nonce ? expected_nonce(step) : std::vector<uint8_t>{};
    taint.keystreams.begin_step(derive_block(work->master_key, RR_PURPOSE_OPERATION_KEY,
                                             nonce.empty() ? work->nonce : nonce.data())
                                    .data(),
                                step.number);
    uses.assign(sizeof(*work), Use::None);
    secret_gprs = 0;
    has_published = false;
}

void LeakChecker::abandon()
{
    for (unsigned i = 0; is_gpr(i); i++) {
        machine.registers[i].q[0] = random();
        taint.labels[i].q[0] = secret_if(i != RAX && i != RSP);
    }
    taint.labels.flags = CF | ZF | SF | OF;
    machine.registers[RSP].q[0] = work->frame;
    machine.registers[RAX].q[0] = RR_RESTART;
    machine.jump(rr_engine_exit(&engine));
    secret_gprs = 0;       // the scrambled ones are not of the engine's making
    has_published = false; // the rerun will be judged
}

void LeakChecker::advance()
{
    const Instruction &instruction = machine.instruction();
    const Mark mark = mark_of(instruction);

    // Before the machine loads anything, so that a wild secret address is reported as secret.
    if (instruction.touches_memory &&
        (taint.labels[instruction.base].q[0] | taint.labels[instruction.index].q[0] |
         taint.labels[RSP].q[0]) != PUBLIC)
        throw Violation(instruction.address, "a secret chooses an address");
    machine.compute();
    taint.compute(machine);
    mix(statistics.trace_hash, instruction.address);
    if (instruction.condition)
        check_branch(instruction, mark);
    if (instruction.touches_memory)
        check_access(instruction, mark);
    check_timing(instruction);
    if ((instruction.rule.traits & Floating) && taint.has_secret_input)
        check_floating(instruction);
    machine.commit();
    taint.commit(instruction);
    check_gprs(instruction);
    if (!work->frame)
        check_wiped(instruction.address, "rr_work.frame is 0");
}

LeakChecker::Mark LeakChecker::mark_of(const Instruction &instruction)
{
    if (instruction.number >= marks.size())
        marks.resize(instruction.number + 1, Mark::Unreached);
    Mark &mark = marks[instruction.number];
    if (mark == Mark::Unreached) {
        reached.insert(instruction.address);
        mark = contains(verdicts, instruction.address)        ? Mark::Verdict
               : contains(public_stores, instruction.address) ? Mark::PublicStore
                                                              : Mark::None;
    }
    return mark;
}

void LeakChecker::check_branch(const Instruction &instruction, Mark mark)
{
    if (mark == Mark::Verdict && has_published)
        throw Violation(instruction.address, "a verdict comes after the result was stored");
    if (mark != Mark::Verdict && (taint.labels.flags & instruction.flags_read))
        throw Violation(instruction.address, "a secret chooses a branch");
}

void LeakChecker::check_timing(const Instruction &instruction)
{
    const uint16_t traits = taint.has_secret_input ? instruction.rule.traits : 0;

    if ((traits & VariableTime) || ((traits & TimedByMxcsr) && mxcsr_state == Mxcsr::Unsteady))
        throw Violation(instruction.address, "a secret feeds a variable-time instruction");
    if (traits & TimedByMxcsr) {
        mxcsr_state = Mxcsr::ReliedOn;
    } else if (instruction.action == Action::Fence) {
        mxcsr_state =
            machine.registers[MXCSR].d[0] == steady_mxcsr ? Mxcsr::Steady : Mxcsr::Unsteady;
    } else if (instruction.rule.mnemonic == MNEMONIC(LDMXCSR)) {
        if (mxcsr_state == Mxcsr::ReliedOn)
            throw Violation(instruction.address, "changes MXCSR with no fence after a secret IFMA");
        mxcsr_state = Mxcsr::Unsteady;
    }
}

void LeakChecker::check_floating(const Instruction &instruction) const
{
    const Operation &operation = machine.operation;

    if (operation.mxcsr != floating_mxcsr)
        throw Violation(instruction.address, "a secret feeds floating point under the wrong MXCSR");
    for (unsigned i = 0; i <= operation.inputs; i++) {
        const Value &operand = i < operation.inputs ? *operation.in[i] : operation.out[0];

        for (const uint64_t bits : std::span(operand.q, operation.bytes / 8)) {
            if (const char *oddity = oddity_of(bits))
                throw Violation(instruction.address,
                                std::string("floating point meets a secret and ") + oddity);
        }
    }
}

void LeakChecker::check_access(const Instruction &instruction, Mark mark)
{
    if (instruction.write_mask != NO_REGISTER && taint.is_secret(instruction.write_mask))
        throw Violation(instruction.address, "a secret masks a memory access");
    for (const Operand operand : std::span(instruction.in, instruction.inputs)) {
        if (operand.kind == Operand::Memory) {
            check_address(instruction, machine.load_address);
            note_load(instruction, operand.bytes);
        }
    }
    for (const Operand operand : std::span(instruction.out, instruction.outputs)) {
        if (operand.kind != Operand::Memory)
            continue;
        check_address(instruction, machine.store_address);
        if (!stores_sealed_key(operand.bytes)) {
            if (mark == Mark::PublicStore)
                check_publication(instruction, operand.bytes);
            else
                check_store(instruction, operand.bytes);
        }
        check_overwrite(instruction, operand.bytes);
    }
}

void LeakChecker::check_address(const Instruction &instruction, uintptr_t address)
{
    const uint64_t stack_pointer =
        machine.registers[RSP].q[0] + std::min<int>(instruction.stack_change, 0);

    if (machine.stack_range().holds(address) && address < stack_pointer)
        throw Violation(instruction.address, "uses the red zone, which the kernel lacks");
    for (const Range object : movable_objects) {
        if (object.holds(address)) {
            address -= object.begin;
            break;
        }
    }
    mix(statistics.trace_hash, address);
}

void LeakChecker::note_load(const Instruction &instruction, unsigned bytes)
{
    const bool is_masked_move = instruction.rule.flow == Flow::Moves && instruction.inputs == 1 &&
                                bytes == instruction.bytes;

    if (!range_of(*work).holds(machine.load_address, bytes))
        return;
    Use *use = &uses[machine.load_address - address_of(work)];
    for (unsigned i = 0; i < bytes; i++) {
        if (use[i] == Use::None && (!is_masked_move || is_selected(machine, i)))
            use[i] = Use::Input;
    }
}

// If no step changes what it has read, a step can be abandoned anywhere and run again.
void LeakChecker::check_overwrite(const Instruction &instruction, unsigned bytes)
{
    // A verdict, once recorded, holds for the rerun too.
    if (!range_of(*work).holds(machine.store_address, bytes) ||
        range_of(work->passed_checks).holds(machine.store_address, bytes))
        return;
    Use *use = &uses[machine.store_address - address_of(work)];
    for (unsigned i = 0; i < bytes; i++) {
        if (!is_selected(machine, i))
            continue;
        if (use[i] == Use::None)
            use[i] = Use::Written;
        if (use[i] == Use::Input &&
            bytes_at(machine.store_address)[i] != machine.operation.out[0].b[i])
            throw Violation(instruction.address, "overwrites the step's input");
    }
}

bool LeakChecker::stores_sealed_key(unsigned bytes) const
{
    const std::vector<uint8_t> &expected = publishable.sealed_key;

    return std::ranges::any_of(std::array<size_t, 2>{0, RR_TWINNED_BYTES}, [&](size_t twin) {
        const uintptr_t key = address_of(work->key) + twin;

        return Range{key, key + expected.size()}.holds(machine.store_address, bytes) &&
               std::memcmp(&expected[machine.store_address - key], machine.operation.out[0].b,
                           bytes) == 0;
    });
}

void LeakChecker::check_store(const Instruction &instruction, unsigned bytes)
{
    for (unsigned lane = 0; 8 * lane < bytes; lane++) {
        const Label label = taint.operation.out[0].q[lane] & low_bytes(bytes);

        if (label == PUBLIC)
            continue;
        if (const char *problem = taint.keystreams.store({machine.operation.out[0].q[lane], label}))
            throw Violation(instruction.address, problem);
        // Now that it is in memory the ciphertext is public, and a checksum may be made of it.
        if (instruction.inputs == 1 && instruction.in[0].index != NO_REGISTER &&
            instruction.write_mask == NO_REGISTER && bytes == instruction.in[0].bytes)
            taint.labels[instruction.in[0].index].q[lane] = PUBLIC;
    }
}

void LeakChecker::check_publication(const Instruction &instruction, unsigned bytes)
{
    const size_t offset = machine.store_address - address_of(work);
    const uintptr_t untwinned = address_of(work) + offset % RR_TWINNED_BYTES;
    const auto matches = [&](const uint8_t *field, const std::vector<uint8_t> &expected) {
        const Range range = {address_of(field), address_of(field) + expected.size()};

        return offset < offsetof(rr_work, slots) && range.holds(untwinned, bytes) &&
               std::memcmp(&expected[untwinned - range.begin], machine.operation.out[0].b, bytes) ==
                   0;
    };

    const Value &value = machine.operation.out[0];

    if (matches(work->nonce, nonce) ||
        (is_slot_tag(offset, bytes) && taint.keystreams.is_tag({value.q[0], value.q[1]})))
        return;
    if (!matches(work->output, publishable.output) &&
        !matches(work->second_output, publishable.rejection_key))
        throw Violation(instruction.address, "publishes something other than the checked result");
    has_published = true;
}

void LeakChecker::check_gprs(const Instruction &instruction)
{
    for (const Operand operand : std::span(instruction.out, instruction.outputs)) {
        if (!is_gpr(operand.index))
            continue;
        const bool secret = taint.labels[operand.index].q[0] != PUBLIC;
        const Operand source = instruction.in[0];
        const bool is_master_key = instruction.rule.flow == Flow::Moves &&
                                   instruction.inputs == 1 &&
                                   (is_debug(source.index) || source.kind == Operand::Memory);

        if (secret && !gprs_are_free && !is_master_key)
            throw Violation(instruction.address, "a secret enters a GPR");
        secret_gprs = (secret_gprs & ~(1U << operand.index)) | unsigned{secret} << operand.index;
    }
    secret_gpr_run = secret_gprs ? secret_gpr_run + 1 : 0;
    if (!gprs_are_free && secret_gpr_run > master_key_transit)
        throw Violation(instruction.address, "the master key lingers in a GPR");
    statistics.with_secret_gpr += secret_gprs != 0;
    statistics.longest_secret_gpr_run = std::max(statistics.longest_secret_gpr_run, secret_gpr_run);
}

void LeakChecker::check_wiped(uintptr_t address, const char *when) const
{
    for (unsigned i = 0; i < DR0; i++) {
        if (taint.is_secret(i))
            throw Violation(address, std::string(when) + " with a secret in " + register_name(i));
    }
    if (taint.labels.flags)
        throw Violation(address, std::string(when) + " with a secret in the flags");
}

void LeakChecker::check_return(uintptr_t address, const Registers &at_entry) const
{
    check_wiped(address, "returns");
    for (const Register saved : {RBX, RBP, R12, R13, R14, R15, MXCSR}) {
        if (machine.registers[saved].q[0] != at_entry[saved].q[0])
            throw Violation(address, "returns without restoring " + register_name(saved));
    }
    // A new key is published part by part, each after its own checks.
    if (has_published && machine.registers[RAX].d[0] != RR_DONE && work->job != RR_EC_GENERATE)
        throw Violation(address, "publishes before the last step");
    if (machine.in_mmx_state)
        throw Violation(address, "returns without EMMS");
    if (work->frame)
        throw Violation(address, "returns without clearing rr_work.frame");
}

std::vector<uintptr_t> LeakChecker::unreached() const
{
    const Range code = object_code(address_of(engine.step));
    std::vector<uintptr_t> missed;

    for (uintptr_t at = code.begin; at < code.end;) {
        const Disassembly instruction = disassemble(at);

        if (!instruction.is_padding && !reached.contains(at))
            missed.push_back(at);
        at += instruction.length;
    }
    return missed;
}

} // namespace checker

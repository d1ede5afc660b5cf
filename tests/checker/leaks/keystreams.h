// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Recognises AES-CTR under the operation key by its values, however the engine computes it, and
// keeps account of what each 64 bits of keystream (a pad) has been used for.
#pragma once

#include "interpreter/registers.h"
#include "label.h"

#include <unordered_map>
#include <vector>

namespace checker
{

// 64 bits of an operand.
struct Lane {
    uint64_t value;
    Label label;
};

using Block = std::array<uint64_t, 2>;
using BlockLabels = std::array<Label, 2>;

class Keystreams
{
public:
    // The accounts outlive the key, so that a key used by two operations is noticed.
    void begin_step(const uint8_t *operation_key, uint32_t step_number);

    // Each of these gives the labels of an instruction's result.
    Label after_xor(Lane a, Lane b);
    BlockLabels after_round(Block state, BlockLabels labels, Block key);
    BlockLabels after_last_round(Block result, BlockLabels labels, Block key);

    // Whether the lane holds just what its tag says.
    bool is_intact(Lane lane) const;

    // Whether the block is the encryption of a secret one, and has had no use as keystream.
    bool is_tag(Block block) const;

    // Notes that the lane fed something other than a move or the XOR that applies it.
    void spend(Label label);

    // Records the store of a secret lane. Returns what is wrong with it, or null.
    const char *store(Lane lane);

private:
    struct Pad {
        uint64_t keystream;
        uint64_t applied = 0; // the latest XOR's result
        uint64_t stored = 0;
        uint32_t stored_in_step = 0;
        uint32_t stored_in_run = 0;
        bool was_applied = false; // since the latest store
        bool was_stored = false;
        bool has_public_counter = false;
        bool is_spent = false; // a plaintext might depend on it
    };

    std::array<Block, 11> round_keys{};
    uint32_t step = 0;
    uint32_t run = 0;                                 // tells a step from its rerun
    std::vector<Pad> pads;                            // two for each block
    std::unordered_map<uint64_t, uint32_t> first_pad; // by its keystream

    uint32_t pads_of(Block whitened_counter);
    Label apply(uint32_t pad, uint64_t result);
    bool is_counter_or_key(Lane lane) const;
};

} // namespace checker

// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "keystreams.h"

#include <bit>
#include <cstring>
#include <immintrin.h>

namespace checker
{
namespace
{

__m128i to_vector(Block block)
{
    return std::bit_cast<__m128i>(block);
}
Block to_block(__m128i vector)
{
    return std::bit_cast<Block>(vector);
}

Block next_round_key(Block previous, uint32_t round_constant)
{
    auto words = std::bit_cast<std::array<uint32_t, 4>>(previous);
    const Block assist = to_block(_mm_aeskeygenassist_si128(to_vector(previous), 0));
    uint32_t carried = (assist[1] >> 32) ^ round_constant;

    for (uint32_t &word : words)
        carried = word ^= carried;
    return std::bit_cast<Block>(words);
}

BlockLabels block_labels(Stage stage, uint32_t pad)
{
    return {to_label({stage, pad}), to_label({stage, pad + 1})};
}

} // namespace

void Keystreams::begin_step(const uint8_t *operation_key, uint32_t step_number)
{
    static constexpr uint8_t round_constants[] = {1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36};

    step = step_number;
    run++;
    std::memcpy(round_keys[0].data(), operation_key, sizeof(Block));
    for (size_t i = 1; i < round_keys.size(); i++)
        round_keys[i] = next_round_key(round_keys[i - 1], round_constants[i - 1]);
}

uint32_t Keystreams::pads_of(Block whitened_counter)
{
    __m128i state = to_vector(whitened_counter);

    for (size_t i = 1; i < 10; i++)
        state = _mm_aesenc_si128(state, to_vector(round_keys[i]));
    const Block keystream = to_block(_mm_aesenclast_si128(state, to_vector(round_keys[10])));
    const auto [entry, is_new] = first_pad.try_emplace(keystream[0], pads.size());
    if (is_new)
        pads.insert(pads.end(), {{keystream[0]}, {keystream[1]}});
    return entry->second;
}

bool Keystreams::is_counter_or_key(Lane lane) const
{
    return lane.label == to_label({Stage::Counter}) || lane.value == round_keys[0][0] ||
           lane.value == round_keys[0][1];
}

Label Keystreams::apply(uint32_t pad, uint64_t result)
{
    Pad &account = pads[pad];

    account.is_spent |= account.was_applied && account.applied != result;
    account.was_applied = true;
    account.applied = result;
    return to_label({Stage::Sealed, pad});
}

Label Keystreams::after_xor(Lane a, Lane b)
{
    if (a.label == PUBLIC && b.label == PUBLIC)
        return PUBLIC;
    for (int order = 0; order < 2; order++, std::swap(a, b)) {
        if (b.label == PUBLIC && is_counter_or_key(a))
            return to_label({Stage::Counter});
        if (!has_tag_bytes(a.label))
            continue;
        const Tag tag = to_tag(a.label);
        if (tag.stage == Stage::Keystream && is_intact(a)) {
            spend(b.label);
            return apply(tag.pad, a.value ^ b.value);
        }
    }
    spend(a.label);
    spend(b.label);
    return SECRET;
}

BlockLabels Keystreams::after_round(Block state, BlockLabels labels, Block key)
{
    if (key == round_keys[1]) {
        const uint32_t pad = pads_of(state);
        const Label counter = to_label({Stage::Counter});

        if (labels == BlockLabels{counter, counter}) {
            pads[pad].has_public_counter = true;
            return block_labels(Stage::Encrypting, pad);
        }
        pads[pad].is_spent = pads[pad + 1].is_spent = true; // a secret counter only unseals
    } else if (to_tag(labels[0]).stage == Stage::Encrypting) {
        return labels; // the last round's value tells whether the rounds were right
    }
    spend(labels[0]);
    spend(labels[1]);
    return {SECRET, SECRET};
}

BlockLabels Keystreams::after_last_round(Block result, BlockLabels labels, Block key)
{
    for (size_t half = 0; half < 2; half++) {
        const Tag tag = to_tag(labels[half]);
        // An engine may fold the plaintext into the last round key.
        const uint64_t folded = key[half] ^ round_keys[10][half];

        if (tag.stage == Stage::Encrypting && tag.pad < pads.size() &&
            pads[tag.pad].keystream == (result[half] ^ folded)) {
            labels[half] =
                folded ? apply(tag.pad, result[half]) : to_label({Stage::Keystream, tag.pad});
        } else {
            spend(labels[half]);
            labels[half] = SECRET;
        }
    }
    return labels;
}

bool Keystreams::is_intact(Lane lane) const
{
    const Tag tag = to_tag(lane.label);

    switch (tag.stage) {
    case Stage::Counter:
    case Stage::Encrypting:
        return true;
    case Stage::Keystream:
        return tag.pad < pads.size() && pads[tag.pad].keystream == lane.value;
    case Stage::Sealed:
        return tag.pad < pads.size() && pads[tag.pad].applied == lane.value;
    default:
        return false;
    }
}

bool Keystreams::is_tag(Block block) const
{
    const auto pad = first_pad.find(block[0]);

    return pad != first_pad.end() && pads[pad->second + 1].keystream == block[1] &&
           !pads[pad->second].has_public_counter;
}

void Keystreams::spend(Label label)
{
    const Tag tag = to_tag(label);

    if ((tag.stage == Stage::Encrypting || tag.stage == Stage::Keystream) && tag.pad < pads.size())
        pads[tag.pad].is_spent = true;
}

const char *Keystreams::store(Lane lane)
{
    const Tag tag = to_tag(lane.label);

    if (tag.stage == Stage::Keystream)
        return "stores bare keystream";
    if (tag.stage != Stage::Sealed || !is_intact(lane))
        return "stores a secret that is not ciphertext";
    Pad &account = pads[tag.pad];
    // Two plaintexts that are equal in this trace may differ in another. Only a rerun may repeat.
    const bool is_rerun = account.stored_in_step == step && account.stored_in_run != run;
    if (account.was_stored && (account.stored != lane.value || (account.was_applied && !is_rerun)))
        return "stores two plaintexts under one keystream";
    if (!account.was_stored && account.is_spent)
        return "seals with keystream that has had another use";
    account.was_stored = true;
    account.was_applied = false;
    account.stored = lane.value;
    account.stored_in_step = step;
    account.stored_in_run = run;
    return nullptr;
}

} // namespace checker

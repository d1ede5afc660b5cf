// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the checker knows about 64 bits of a register.
//
// A label has a byte for each byte of data, so that running a move or a shuffle on labels puts them
// where the data goes. A byte is 0x00 if public and 0xff if secret. Bytes of the form 10xxxxxx are
// secret too, and eight of them spell a tag: a place in the making of a ciphertext.
#pragma once

#include <cstdint>

namespace checker
{

using Label = uint64_t;

constexpr Label PUBLIC = 0;
constexpr Label SECRET = ~Label{0};

enum class Stage : uint8_t {
    None,
    Counter,    // a public counter XOR the operation key
    Encrypting, // part of the way through AES
    Keystream,
    Sealed, // keystream XOR something: the only secret that may be stored
};

struct Tag {
    Stage stage = Stage::None;
    uint32_t pad = 0; // which 64 bits of keystream; see Keystreams
};

constexpr Label each_byte = 0x0101010101010101;

constexpr bool has_tag_bytes(Label label)
{
    return label & ~(label << 1) & 0x80 * each_byte;
}
constexpr Label without_tag(Label label)
{
    return (label >> 7 & each_byte) * 0xff;
}
constexpr Label secret_if(bool secret)
{
    return secret ? SECRET : PUBLIC;
}

constexpr Label to_label(Tag tag)
{
    Label label = 0x80 * each_byte | Label{static_cast<uint8_t>(tag.stage)} << 56;

    for (unsigned i = 0; i < 5; i++)
        label |= Label{tag.pad >> 6 * i & 0x3f} << 8 * i;
    return label;
}

// Shuffled bytes can spell a false tag, so a tag counts only if the data agrees with it.
constexpr Tag to_tag(Label label)
{
    if ((label & 0xc0 * each_byte) != 0x80 * each_byte)
        return {};
    Tag tag = {static_cast<Stage>(label >> 56 & 0x3f), 0};
    for (unsigned i = 0; i < 5; i++)
        tag.pad |= (label >> 8 * i & 0x3f) << 6 * i;
    return tag;
}

} // namespace checker

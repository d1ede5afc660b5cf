; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Seals a block of four registers half at a time, for the build without VAES.
;
; Half a block's keystream fits in x with one AES block to a register. That takes a second key schedule,
; but it saves moving the upper lanes out and back for each round. On Zen 3 those moves compete with AES
; for the same units.
;
; x_0 to x_3 must be ymm0-3, on which AES_ROUND and JOIN_BLOCKS work.

; half_keystream: x_0 and x_1 = the keystream of the counter in the lower lane of `digit`, and of the
; three that follow it. Leaves x_2, x_3, `digit`, `half` and rdx dirty.
ROUTINE half_keystream
        FIRST_STEM half, x_0, x_1
        vpxor   xmm0, xmm0, XMM(digit)
        vpxor   xmm1, xmm0, [block_counters + 1 * BLOCK_BYTES]
        vpxor   xmm2, xmm0, [block_counters + 2 * BLOCK_BYTES]
        vpxor   xmm3, xmm0, [block_counters + 3 * BLOCK_BYTES]
%assign pair 1
%rep 5
        FIND_STEM half, pair, digit
        FIRST_KEY digit, half
        AES_ROUND vaesenc, XMM(digit)
        SECOND_KEY half, digit, pair, digit
        AES_ROUND SECOND_ROUND(pair), XMM(half)
  %assign pair pair + 1
%endrep
%undef pair
        JOIN_BLOCKS
        RETURN
END_ROUTINE

; SEAL_HALF address, r, next r: encrypts those two registers of the window. x_0 = their ciphertexts' XOR.
%macro SEAL_HALF 3
        call    half_keystream
        vpxor   x_0, x_0, window_%2
        vpxor   x_1, x_1, window_%3
        vmovdqa [%1 + sealed_block.ciphertext + 32 * %2], x_0
        vmovdqa [%1 + sealed_block.ciphertext + 32 * %3], x_1
        vpxor   x_0, x_0, x_1
%endmacro

; SEAL_IN_HALVES: seals the window. Leaves x_0 to x_3, `digit`, `half`, rax and rdx dirty.
%macro SEAL_IN_HALVES 2
%define %%address       %1
%define %%sum           %2              ; dirty  ymm, not x_0 to x_3; may be window_0
        TAKE_COUNTER digit, %%address
        SEAL_HALF %%address, 0, 1
        vmovdqa %%sum, x_0
        LAST_COUNTER digit
        vpxor   XMM(digit), XMM(digit), [block_counters + 4 * BLOCK_BYTES]
        SEAL_HALF %%address, 2, 3
        vpxor   x_0, x_0, %%sum
        STORE_CHECK x_0, x_1, x_2, %%address
%endmacro

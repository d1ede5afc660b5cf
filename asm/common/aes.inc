; SPDX-License-Identifier: MIT OR GPL-2.0-only
; AES on four blocks at once. A key schedule is as secret as its key and too large to keep in
; registers, so each round key is made as it is needed. XMM only: no VAES.

; With one word in every column ShiftRows does nothing, so AESENCLAST is SubWord and an XOR.
SHARED_BLOCK aes_rotated_last_word, 0x0c0f0e0d_0c0f0e0d, 0x0c0f0e0d_0c0f0e0d
SHARED_BLOCK aes_zero, 0, 0
aes_round_constants:
%assign aes_constant 1
%rep 10
        SHARED_BLOCK aes_constant * 0x1_00000001, aes_constant * 0x1_00000001
  %assign aes_constant (aes_constant << 1) ^ (aes_constant >> 7) * 0x11b
%endrep

; AES_MIX_KEY: XORs each word of key with all the words before it, and with that of substituted.
%macro AES_MIX_KEY 3
%define %%key           %1              ; inout  xmm
%define %%substituted   %2              ; in     xmm
%define %%scratch       %3              ; dirty  xmm
        vpslldq %%scratch, %%key, 4
        vpxor   %%key, %%key, %%scratch
        vpslldq %%scratch, %%key, 8
        vpxor   %%key, %%key, %%scratch
        vpxor   %%key, %%key, %%substituted
%endmacro

; AES_NEXT_KEY: the schedule's step that uses a round constant.
%macro AES_NEXT_KEY 5
%define %%key           %1              ; inout  xmm, the oldest round key; becomes the newest
%define %%newest        %2              ; in     xmm; for AES-128 the same register
%define %%index         %3              ; in     0 to 9, which round constant
%define %%word          %4              ; dirty  xmm
%define %%scratch       %5              ; dirty  xmm
        vpshufb %%word, %%newest, [aes_rotated_last_word]
        vaesenclast %%word, %%word, [aes_round_constants + BLOCK_BYTES * (%%index)]
        AES_MIX_KEY %%key, %%word, %%scratch
%endmacro

; AES_ROUND: one round of the blocks in xmm0-3.
%macro AES_ROUND 2
%define %%round         %1              ; in     vpxor, vaesenc or vaesenclast
%define %%key           %2              ; in     xmm, secret
        %%round xmm0, xmm0, %%key
        %%round xmm1, xmm1, %%key
        %%round xmm2, xmm2, %%key
        %%round xmm3, xmm3, %%key
%endmacro

; AES_128: encrypts four blocks
;
; Register   Entry            Exit
; xmm0-3     the blocks       their encryptions, secret
; xmm4       the key, secret  dirty
; xmm5-6     -                dirty
%macro AES_128 0
        AES_ROUND vpxor, xmm4
%assign %%round 0
%rep 9
        AES_NEXT_KEY xmm4, xmm4, %%round, xmm5, xmm6
        AES_ROUND vaesenc, xmm4
  %assign %%round %%round + 1
%endrep
        AES_NEXT_KEY xmm4, xmm4, 9, xmm5, xmm6
        AES_ROUND vaesenclast, xmm4
%endmacro

; JOIN_BLOCKS: makes a strip of four blocks
;
; Register   Entry        Exit
; xmm0-3     the blocks   -
; ymm0-1     -            the strip
%macro JOIN_BLOCKS 0
        vinserti128 ymm0, ymm0, xmm1, 1
        vinserti128 ymm1, ymm2, xmm3, 1
%endmacro

; aes_256: encrypts four blocks
;
; Register   Entry            Exit
; xmm0-3     the blocks       their encryptions, secret
; xmm4-5     the key, secret  dirty
; xmm6-7     -                dirty
ROUTINE aes_256
        AES_ROUND vpxor, xmm4
        AES_ROUND vaesenc, xmm5
%assign aes_round 0
%rep 6
        AES_NEXT_KEY xmm4, xmm5, aes_round, xmm6, xmm7
        AES_ROUND vaesenc, xmm4
        vpshufd xmm6, xmm4, 0xff
        vaesenclast xmm6, xmm6, [aes_zero]
        AES_MIX_KEY xmm5, xmm6, xmm7
        AES_ROUND vaesenc, xmm5
  %assign aes_round aes_round + 1
%endrep
        AES_NEXT_KEY xmm4, xmm5, 6, xmm6, xmm7
        AES_ROUND vaesenclast, xmm4
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; SHA-512's compression function. The state is in r8-r15, and the block in xmm0-7, two words to each.

SHA512_BLOCK_BYTES      equ 128
SHA512_ROUNDS           equ 80

TABLE   sha512_initial_state
        WORDS   0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1
        WORDS   0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179

TABLE   sha512_round_constants
        WORDS   0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc
        WORDS   0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118
        WORDS   0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2
        WORDS   0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694
        WORDS   0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65
        WORDS   0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5
        WORDS   0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4
        WORDS   0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70
        WORDS   0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df
        WORDS   0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b
        WORDS   0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30
        WORDS   0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8
        WORDS   0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8
        WORDS   0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3
        WORDS   0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec
        WORDS   0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b
        WORDS   0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178
        WORDS   0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b
        WORDS   0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c
        WORDS   0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817

TABLE   big_endian_words                ; for VPSHUFB
        WORDS   0x0001020304050607, 0x08090a0b0c0d0e0f, 0x0001020304050607, 0x08090a0b0c0d0e0f

; BIG_SIGMA: rax = the XOR of three rotations of a word. Uses rcx.
%macro BIG_SIGMA 4
        rorx    rax, %1, %2
        rorx    rcx, %1, %3
        xor     rax, rcx
        rorx    rcx, %1, %4
        xor     rax, rcx
%endmacro

; SHA512_ROUND: one round, which then moves the names sha_a to sha_h along. Uses rcx.
;
; Register   Entry                          Exit
; rax        the schedule's word            dirty
; b_xor_c    as named                       as named, for the next round
%macro SHA512_ROUND 1
%define %%constant      %1              ; in     memory
        add     sha_h, %%constant
        add     sha_h, rax
        mov     rcx, sha_f
        xor     rcx, sha_g
        and     rcx, sha_e
        xor     rcx, sha_g              ; Ch(e, f, g)
        add     sha_h, rcx
        BIG_SIGMA sha_e, 14, 18, 41
        add     sha_h, rax
        add     sha_d, sha_h
        mov     a_xor_b, sha_a
        xor     a_xor_b, sha_b
        and     b_xor_c, a_xor_b
        xor     b_xor_c, sha_b          ; Maj(a, b, c)
        add     sha_h, b_xor_c
        BIG_SIGMA sha_a, 28, 34, 39
        add     sha_h, rax
        NAME_STATE sha_h, sha_a, sha_b, sha_c, sha_d, sha_e, sha_f, sha_g, b_xor_c, a_xor_b
%endmacro

%macro NAME_STATE 10
%xdefine %%registers %1, %2, %3, %4, %5, %6, %7, %8, %9, %10
        NAME_EACH %%registers
%endmacro

%macro NAME_EACH 10
%xdefine sha_a          %1
%xdefine sha_b          %2
%xdefine sha_c          %3
%xdefine sha_d          %4
%xdefine sha_e          %5
%xdefine sha_f          %6
%xdefine sha_g          %7
%xdefine sha_h          %8
%xdefine a_xor_b        %9
%xdefine b_xor_c        %10
%endmacro

; ADD_SMALL_SIGMA: sum += (words >>> first) ^ (words >>> second) ^ (words >> shift). Uses xmm9-10.
%macro ADD_SMALL_SIGMA 5
%define %%sum           %1              ; inout  xmm
%define %%words         %2              ; in     xmm
%define %%first         %3
%define %%second        %4
%define %%shift         %5
        vpsrlq  xmm9, %%words, %%shift
        vpsrlq  xmm10, %%words, %%first
        vpxor   xmm9, xmm9, xmm10
        vpsllq  xmm10, %%words, 64 - %%first
        vpxor   xmm9, xmm9, xmm10
        vpsrlq  xmm10, %%words, %%second
        vpxor   xmm9, xmm9, xmm10
        vpsllq  xmm10, %%words, 64 - %%second
        vpxor   xmm9, xmm9, xmm10
        vpaddq  %%sum, %%sum, xmm9
%endmacro

; SHA512_TWO_ROUNDS: uses the oldest pair of the schedule, and puts the next in its place.
%macro SHA512_TWO_ROUNDS 9
%define %%offset        %1              ; of their constants, from rdi
%define %%oldest        %2              ; %2 to %9 are the eight pairs, in order
        vmovq   rax, %%oldest
        SHA512_ROUND [rdi + %%offset]
        vpextrq rax, %%oldest, 1
        vpalignr xmm8, %3, %%oldest, 8
        ADD_SMALL_SIGMA %%oldest, xmm8, 1, 8, 7
        SHA512_ROUND [rdi + %%offset + 8]
        vpalignr xmm8, %7, %6, 8
        vpaddq  %%oldest, %%oldest, xmm8
        ADD_SMALL_SIGMA %%oldest, %9, 19, 61, 6
%endmacro

; FOR_STATE: applies a macro to each word's number and register.
%macro FOR_STATE 1
%assign %%i 0
%rep 8
  %assign %%register 8 + %%i
        %1      %%i, r%[%%register]
  %assign %%i %%i + 1
%endrep
%endmacro

%macro START_WORD 2
        mov     %2, [sha512_initial_state + 8 * %1]
%endmacro

%macro SAVE_WORD 2
        movq    mm%[%1], %2
%endmacro

%macro ADD_SAVED_WORD 2
        movq    rax, mm%[%1]
        add     %2, rax
%endmacro

; sha512_compress: absorbs one block
;
; Register                   Entry               Exit
; r8-r15                     the state, secret   the next state, secret
; xmm0-7                     the block, secret   dirty
; xmm8-10, mm0-7             -                   dirty
; rax, rcx, rdx, rsi, rdi    -                   dirty
ROUTINE sha512_compress
        FOR_STATE SAVE_WORD
        NAME_STATE r8, r9, r10, r11, r12, r13, r14, r15, rdx, rsi
        mov     b_xor_c, sha_b
        xor     b_xor_c, sha_c
        lea     rdi, [sha512_round_constants]
.sixteen_rounds:
        SHA512_TWO_ROUNDS 0,   xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
        SHA512_TWO_ROUNDS 16,  xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, xmm0
        SHA512_TWO_ROUNDS 32,  xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, xmm0, xmm1
        SHA512_TWO_ROUNDS 48,  xmm3, xmm4, xmm5, xmm6, xmm7, xmm0, xmm1, xmm2
        SHA512_TWO_ROUNDS 64,  xmm4, xmm5, xmm6, xmm7, xmm0, xmm1, xmm2, xmm3
        SHA512_TWO_ROUNDS 80,  xmm5, xmm6, xmm7, xmm0, xmm1, xmm2, xmm3, xmm4
        SHA512_TWO_ROUNDS 96,  xmm6, xmm7, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5
        SHA512_TWO_ROUNDS 112, xmm7, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6
        add     rdi, 16 * 8
        lea     rax, [sha512_round_constants + 8 * SHA512_ROUNDS]
        cmp     rdi, rax
        jb      .sixteen_rounds
        FOR_STATE ADD_SAVED_WORD
        RETURN
END_ROUTINE

; sha512_digest: the state as the 64 bytes of a digest
;
; Register   Entry    Exit
; r8-r15     secret   unchanged
; ymm0-1     -        secret
; ymm2-3     -        dirty
ROUTINE sha512_digest
        JOIN_LIMBS xmm0, r8, r9
        JOIN_LIMBS xmm1, r10, r11
        JOIN_LIMBS xmm2, r12, r13
        JOIN_LIMBS xmm3, r14, r15
        JOIN_BLOCKS
        vpshufb ymm0, ymm0, [big_endian_words]
        vpshufb ymm1, ymm1, [big_endian_words]
        RETURN
END_ROUTINE

; LINE_TO_WORDS: two pairs of words, from 32 bytes of a message or a digest.
%macro LINE_TO_WORDS 3
%define %%first         %1              ; out    ymm, of which the lower lane counts
%define %%second        %2              ; out    likewise
%define %%line          %3              ; in     ymm
        vpshufb %%first, %%line, [big_endian_words]
        vextracti128 XMM(%%second), %%first, 1
%endmacro

%macro SPLIT_PAIR 3
        vmovq   %2, %1
        vpextrq %3, %1, 1
%endmacro

; SHA512_RESUME: the reverse of sha512_digest. Leaves ymm0-3 dirty.
%macro SHA512_RESUME 0
        LINE_TO_WORDS ymm2, ymm3, ymm1
        LINE_TO_WORDS ymm0, ymm1, ymm0
        SPLIT_PAIR xmm0, r8, r9
        SPLIT_PAIR xmm1, r10, r11
        SPLIT_PAIR xmm2, r12, r13
        SPLIT_PAIR xmm3, r14, r15
%endmacro

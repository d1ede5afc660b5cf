; SPDX-License-Identifier: MIT OR GPL-2.0-only
; SHA-256's compression function without SHA-NI, for a separate hash in each 128-bit lane. Each round
; computes in a lane's word 0 and shifts the others along; what those compute is ignored.

CONSTANTS
sha256_initial_state:
        times 2 dd 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a
        times 2 dd 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19
sha256_round_constants:
        dd 0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5
        dd 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5
        dd 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3
        dd 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174
        dd 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc
        dd 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da
        dd 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7
        dd 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967
        dd 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13
        dd 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85
        dd 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3
        dd 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070
        dd 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5
        dd 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3
        dd 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208
        dd 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2
.end:

%define sha256_abcd     ymm4
%define sha256_efgh     ymm5

; XOR_ROTATED: sum ^= word >>> count
%macro XOR_ROTATED 4
%define %%sum           %1              ; inout  ymm
%define %%word          %2              ; in     ymm
%define %%count         %3              ; in     a constant
%define %%scratch       %4              ; dirty  ymm
        vpsrld  %%scratch, %%word, %%count
        vpxor   %%sum, %%sum, %%scratch
        vpslld  %%scratch, %%word, 32 - %%count
        vpxor   %%sum, %%sum, %%scratch
%endmacro

; SHA256_SIGMA: sum = (word >>> first) ^ (word >>> second) ^ (word >>> or >> third)
%macro SHA256_SIGMA 7
%define %%sum           %1              ; out    ymm
%define %%word          %2              ; in     ymm
%define %%scratch       %3              ; dirty  ymm
%define %%first         %4              ; in     a constant
%define %%second        %5              ; in     a constant
%define %%third_is      %6              ; in     "rotate" or "shift"
%define %%third         %7              ; in     a constant
        vpsrld  %%sum, %%word, %%third
%ifidn %%third_is, rotate
        vpslld  %%scratch, %%word, 32 - %%third
        vpxor   %%sum, %%sum, %%scratch
%endif
        XOR_ROTATED %%sum, %%word, %%first, %%scratch
        XOR_ROTATED %%sum, %%word, %%second, %%scratch
%endmacro

; SHIFT_IN: in each lane, moves the state's words up by one, and puts a new word first.
%macro SHIFT_IN 2
%define %%state         %1              ; inout  ymm
%define %%word          %2              ; in     ymm; word 0 of each lane
        vpslldq %%state, %%state, 4
        vpblendd %%state, %%state, %%word, 0001_0001b
%endmacro

; sha256_compress: absorbs one block in each lane
;
; Register                  Entry                 Exit
; ymm0-3                    the block's 16 words  dirty
; sha256_abcd, sha256_efgh  the state             the next state
; ymm6-11                   -                     dirty
; rax, rcx                  -                     public
%define t1              ymm6
%define t2              ymm7
%define term            ymm8
%define scratch         ymm9
ROUTINE sha256_compress
        vmovdqa ymm10, sha256_abcd
        vmovdqa ymm11, sha256_efgh
        lea     rax, [sha256_round_constants]
        mov     ecx, 64
.round:
        SHA256_SIGMA t1, sha256_efgh, scratch, 6, 11, rotate, 25
        vpsrldq term, sha256_efgh, 4    ; Ch = ((f ^ g) & e) ^ g
        vpsrldq scratch, sha256_efgh, 8
        vpxor   term, term, scratch
        vpand   term, term, sha256_efgh
        vpxor   term, term, scratch
        vpaddd  t1, t1, term
        vpbroadcastd term, [rax]        ; K + W + h
        vpaddd  term, term, ymm0
        vpsrldq scratch, sha256_efgh, 12
        vpaddd  term, term, scratch
        vpaddd  t1, t1, term

        vpsrldq t2, sha256_abcd, 4      ; Maj = ((a ^ b) & (c ^ b)) ^ b
        vpsrldq term, sha256_abcd, 8
        vpxor   term, term, t2
        vpxor   scratch, sha256_abcd, t2
        vpand   term, term, scratch
        vpxor   term, term, t2
        SHA256_SIGMA t2, sha256_abcd, scratch, 2, 13, rotate, 22
        vpaddd  t2, t2, term

        vpsrldq term, sha256_abcd, 12
        vpaddd  term, term, t1
        SHIFT_IN sha256_efgh, term      ; e = d + T1
        vpaddd  t1, t1, t2
        SHIFT_IN sha256_abcd, t1        ; a = T1 + T2

        vpsrldq term, ymm0, 4           ; W[16] = sigma0(W[1]) + sigma1(W[14]) + W[9] + W[0]
        SHA256_SIGMA t1, term, scratch, 7, 18, shift, 3
        vpsrldq term, ymm3, 8
        SHA256_SIGMA t2, term, scratch, 17, 19, shift, 10
        vpsrldq term, ymm2, 4
        vpaddd  t1, t1, t2
        vpaddd  term, term, ymm0
        vpaddd  t1, t1, term
        vpalignr ymm0, ymm1, ymm0, 4
        vpalignr ymm1, ymm2, ymm1, 4
        vpalignr ymm2, ymm3, ymm2, 4
        vpalignr ymm3, t1, ymm3, 4

        add     rax, 4
        dec     ecx
        jnz     .round
        lea     rcx, [sha256_round_constants.end]       ; both lanes relied on these two counters
        cmp     rax, rcx
        jne     step_failed
        vpaddd  sha256_abcd, sha256_abcd, ymm10
        vpaddd  sha256_efgh, sha256_efgh, ymm11
        RETURN
END_ROUTINE
%undef t1
%undef t2
%undef term
%undef scratch

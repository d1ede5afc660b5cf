; SPDX-License-Identifier: MIT OR GPL-2.0-only
; AES-128-CTR under the operation key, which seals whatever leaves the registers.

SHARED_BLOCK counter_block_1, 1, 0
SHARED_BLOCK counter_block_2, 2, 0
SHARED_BLOCK counter_block_3, 3, 0

; KEYSTREAM: a strip of keystream, from a counter and the three that follow it
;
; Register        Entry         Exit
; xmm0            the counter   -
; operation_key   secret        unchanged
; ymm0-1          -             the keystream, secret
; ymm2-6          -             dirty
%macro KEYSTREAM 0
        vextracti128 xmm4, operation_key, 1
        vpaddd  xmm1, xmm0, [counter_block_1]
        vpaddd  xmm2, xmm0, [counter_block_2]
        vpaddd  xmm3, xmm0, [counter_block_3]
        AES_128
        JOIN_BLOCKS
%endmacro

; keystream: KEYSTREAM as a routine
;
; Register   Entry         Exit
; xmm0       the counter   -
; ymm0-1     -             the keystream, secret
; ymm2-6     -             dirty
ROUTINE keystream
        KEYSTREAM
        RETURN
END_ROUTINE

; DECRYPT_TWINNED_STRIP: XORs a strip of ciphertext into the keystream in ymm0-1. Uses ymm2-3.
%macro DECRYPT_TWINNED_STRIP 1
%define %%offset        %1              ; in     from `work`; may include a register
        RECALL_VECTOR ymm2, %%offset, ymm3
        vpxor   ymm0, ymm0, ymm2
        RECALL_VECTOR ymm2, %%offset + 32, ymm3
        vpxor   ymm1, ymm1, ymm2
%endmacro

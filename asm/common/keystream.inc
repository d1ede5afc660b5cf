; SPDX-License-Identifier: MIT OR GPL-2.0-only
; AES-128-CTR under the operation key, which seals whatever leaves the registers.

CONSTANTS
counter_block_1:        dd 1, 0, 0, 0
counter_block_2:        dd 2, 0, 0, 0
counter_block_3:        dd 3, 0, 0, 0

; KEYSTREAM: ymm0-1 = a strip of keystream, from the counter in xmm0 and the three that follow it.
; Leaves ymm2-6 dirty. Touches no GPR or flag.
%macro KEYSTREAM 0
        vextracti128 xmm4, operation_key, 1
        vpaddd  xmm1, xmm0, [counter_block_1]
        vpaddd  xmm2, xmm0, [counter_block_2]
        vpaddd  xmm3, xmm0, [counter_block_3]
        AES_128
        JOIN_BLOCKS
%endmacro

; keystream: KEYSTREAM as a routine
ROUTINE keystream
        KEYSTREAM
        RETURN
END_ROUTINE

; result_keystream: the keystream of one strip of rr_work.sealed_result
;
; The result is m, little-endian, in twice prime_bytes. Its counters are fixed here and never read
; from memory, so no fault can make the release decrypt some other slot.
;
; Register   Entry                        Exit
; edx        the strip's offset in bytes  unchanged
; ymm0-1     -                            the keystream
; ymm2-6     -                            dirty
ROUTINE result_keystream
        vmovd   xmm0, edx
        vpsrld  xmm0, xmm0, 4
        jmp     keystream
END_ROUTINE

; unseal_result_strip: as result_keystream, but ymm0-1 = that strip of m
ROUTINE unseal_result_strip
        call    result_keystream
        vpxor   ymm0, ymm0, [work + rr_work.sealed_result + rdx]
        vpxor   ymm1, ymm1, [work + rr_work.sealed_result + rdx + 32]
        RETURN
END_ROUTINE

; SEAL_RESULT_STRIP low, high: seals those two YMM registers, which are none of ymm0-6, as the strip
; of m at offset edx. An operation does this once for each strip. Leaves ymm0-6 dirty.
%macro SEAL_RESULT_STRIP 2
        call    result_keystream
        vpxor   ymm0, ymm0, %1
        vpxor   ymm1, ymm1, %2
        vmovdqu [work + rr_work.sealed_result + rdx], ymm0
        vmovdqu [work + rr_work.sealed_result + rdx + 32], ymm1
%endmacro

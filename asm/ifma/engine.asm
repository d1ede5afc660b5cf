; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The AVX-512 IFMA engine's way in and out. See docs/ifma-engine.md.

%include "ifma/size_classes.inc"

; ifma_step: the engine's routine for STEP_FUNCTION
ROUTINE ifma_step
        vinserti64x4 KEYS, KEYS, file_key, 1
        cmp     dword [work + rr_work.prime_bytes], 1536 / 8
        jb      ifma_1024_step
        je      ifma_1536_step
        jmp     ifma_2048_step
END_ROUTINE

; VZEROALL misses these.
%macro WIPE_AVX512 0
  %assign %%i 0
  %rep 16
    %assign %%number 16 + %%i
        CLEAR   zmm%[%%number]
    %if %%i < 8
        kxorw   k%[%%i], k%[%%i], k%[%%i]
    %endif
    %assign %%i %%i + 1
  %endrep
%endmacro

STEP_FUNCTION ifma, ifma_step, WIPE_AVX512

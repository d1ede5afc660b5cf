; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The AVX-512 IFMA engine's way in and out. See docs/ifma-engine.md.

%include "rsa/ifma/size_classes.inc"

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

RSA_ENGINE ifma, WIPE_AVX512

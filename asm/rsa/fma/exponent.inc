; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Reads the exponent's windows from slot.exponent, from the top down. A 64-bit word and the bits
; above it stay in MM registers, so that only one window in thirteen has to unseal anything.

CONSTANTS
word_halves:            dd 0, 1, 0, 0

; begin_exponent: starts above the window below var.position, with no word yet fetched
;
; Register   Entry                     Exit
; edx        the words in an exponent  public
; rax        -                         public
ROUTINE begin_exponent
        RECALL  eax, var.position
        dec     eax
        imul    eax, WINDOW_BITS
        shr     eax, 6
        add     eax, 2
        cmp     eax, edx
        cmova   eax, edx
        REMEMBER fma_var.word, eax
        pxor    exponent_mm, exponent_mm
        RETURN
END_ROUTINE

; fetch_exponent_word: moves down by one word. The lowest word loses its lowest bit.
;
; Register           Entry   Exit
; ymm0-6, rax, rcx   -       dirty
; rdx                -       public
ROUTINE fetch_exponent_word
        RECALL  edx, fma_var.word
        dec     edx
        REMEMBER fma_var.word, edx
        mov     eax, edx
        shr     eax, 3
        imul    eax, sealed_size
        UNSEAL  [work + slot.exponent + rax]
        test    edx, 4
        jz      .choose
        vmovdqa ymm0, ymm1
.choose:
        lea     eax, [rdx + rdx]
        vmovd   xmm2, eax
        vpbroadcastd xmm2, xmm2
        vpaddd  xmm2, xmm2, [word_halves]
        vpermd  ymm0, ymm2, ymm0
        vmovq   rax, xmm0
        cmp     edx, 1
        sbb     rcx, rcx
        dec     rcx                     ; all ones, but -2 for word 0
        and     rax, rcx
        movq    rcx, exponent_mm
        shl     rcx, 32
        movq    index_mm, rcx
        movq    exponent_mm, rax
        RETURN
END_ROUTINE

; extract_window: index_mm = the window that starts in exponent_mm
;
; Register   Entry                              Exit
; ecx        its lowest bit, in the exponent    public
; rax, rdx   -                                  dirty
ROUTINE extract_window
        movq    rax, exponent_mm
        movq    rdx, index_mm
        shr     rdx, 32
        shrx    rax, rax, rcx
        add     rdx, rdx                ; in two shifts, since 64 is no shift count
        not     ecx
        shl     rdx, cl
        or      eax, edx
        and     eax, TABLE_ENTRIES - 1
        movq    rdx, index_mm
        shr     rdx, 32
        shl     rdx, 32
        or      rax, rdx
        movq    index_mm, rax
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that raise slot.base to dp - 1 mod p, or to dq - 1 mod q, with a fixed window.
;
; No window crosses from one strip of the exponent to the next, so a strip's top window is short.

WINDOWS_PER_STRIP       equ (8 * STRIP_BYTES + WINDOW_BITS - 1) / WINDOW_BITS
NOTED_BITS              equ 32 / WINDOW_BITS * WINDOW_BITS

CONSTANTS
dword_and_next:         dd 0, 1, 0, 0

; table_step: unseals var.prime's secrets into slots, and builds the table
ROUTINE table_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        IMPORT  slot.exponent, SECRET_DP
        call    fill_one
        SET_MODULUS slot.prime
        call    build_table
        lea     rdx, [work + slot.table]        ; the power starts as base^0
        POWER_SLOT rdi, read                    ; by the first window_step, whose part is 0 too
        call    fill_from_slot
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; locate_window: finds the window that var.position names
;
; Register   Entry   Exit
; eax        -       its strip of the exponent
; edx        -       its lowest bit in that strip
; esi        -       var.position
; rcx        -       public
ROUTINE locate_window
        RECALL  esi, var.position
        mov     eax, esi
        xor     edx, edx
        mov     ecx, WINDOWS_PER_STRIP
        div     ecx
        imul    edx, WINDOW_BITS
        RETURN
END_ROUTINE

; read_window: the window that var.position names, of the exponent without its lowest bit
;
; Resident products leave NOTE_TOP alone, so six windows wait there, and only the first is unsealed.
;
; Register                  Entry   Exit
; rcx                       -       the window, secret
; ymm0-6, rax               -       dirty
; rdx, rsi, rdi, rbp        -       public
ROUTINE read_window
        call    locate_window
        imul    edi, eax, sealed_size
        mov     eax, edx
        xor     edx, edx
        mov     ecx, NOTED_BITS
        div     ecx
        mov     ebp, edx                        ; where the window is in the note
        imul    edx, eax, NOTED_BITS            ; and the note in the strip
        IF_STREAMED .unseal
        lea     ecx, [rdx + 8 * rdi]
        RECALL  eax, var.noted
        cmp     eax, ecx
        je      .noted
        REMEMBER var.noted, ecx
.unseal:
        UNSEAL  [work + slot.exponent + rdi]
        vmovd   xmm2, edx
        vpsrld  xmm2, xmm2, 5
        vpbroadcastd xmm2, xmm2
        vpaddd  xmm2, xmm2, [dword_and_next]    ; the two dwords that the note may touch
        vpermd  ymm0, ymm2, ymm0
        vpermd  ymm1, ymm2, ymm1
        vpslld  xmm3, xmm2, 28                  ; 8 to 15 are in the strip's second register
        vblendvps xmm0, xmm0, xmm1, xmm3
        vpslld  xmm3, xmm2, 27                  ; 16 is past its end
        vpsrad  xmm3, xmm3, 31
        vpandn  xmm0, xmm3, xmm0
        vmovq   rcx, xmm0
        and     edx, 31
        shrx    rax, rcx, rdx
        WRITE_NOTE NOTE_TOP
.noted:
        vpextrd ecx, notes, NOTE_TOP
        shrx    ecx, ecx, ebp
        mov     eax, TABLE_ENTRIES - 1
        cmp     esi, 1
        sbb     eax, 0                          ; window 0 loses its lowest bit
        and     ecx, eax
        RETURN
END_ROUTINE

; window_step: works through the windows below var.position, down to var.stop
;
; Reads the last step's power slot. Writes the other, or after window 0 the prime's residue.
ROUTINE window_step
        RECALL  eax, var.stop
        test    eax, eax
        jnz     .load
        call    fill_one
.load:
        REMEMBER var.noted, dword -1
        SET_MODULUS slot.prime
        POWER_SLOT rsi, read
        call    load_accumulator
        RECALL  eax, var.position
.next_window:
        dec     eax
        REMEMBER var.position, eax
        RECALL  ecx, rr_work.prime_bytes
        imul    ecx, WINDOWS_PER_STRIP
        inc     eax
        imul    eax, STRIP_BYTES
        cmp     eax, ecx
        je      .multiply                       ; the power is still 1
        call    locate_window
        mov     eax, 8 * STRIP_BYTES
        sub     eax, edx
        mov     ecx, WINDOW_BITS
        cmp     eax, ecx
        cmova   eax, ecx
.square:
        REMEMBER var.squarings, eax
        call    square_accumulator
        RECALL  eax, var.squarings
        dec     eax
        jnz     .square
.multiply:
        call    read_window
        call    multiply_by_entry
        RECALL  eax, var.position
        RECALL  ecx, var.stop
        cmp     eax, ecx
        ja      .next_window

        POWER_SLOT rdi, written
        test    ecx, ecx
        jnz     .store
        MULTIPLY slot.first                     ; out of Montgomery form
        PRIMES_SLOT rdi, slot.residue
.store:
        call    store_accumulator
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

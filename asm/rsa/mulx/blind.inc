; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that blind the input c, so that no caller chooses or knows the exponentiation's operands.
; With a random r, and since e * dp = 1 mod p - 1:
;
;       unblinder = c * r^(2e - 2),   base = unblinder * r^2,   base^(dp - 1) * unblinder = c^dp mod p
;
; which needs no inversion. dp is odd, so dp - 1 is dp without its lowest bit. check.inc says why r is
; squared. Core never passes c = 0, which no factor would change.

%macro NEXT_HALVED 0
        NEXT_FROM_SLOT
        vpsrlq  ymm0, ymm0, 1
        vpsrlq  ymm1, ymm1, 1
        vpor    ymm0, ymm0, [rsi]
        add     rsi, STRIP_BYTES
%endmacro

SLOT_FILLER fill_halved, NEXT_HALVED            ; rdx: a slot; rsi: bits to set afterwards

; draw_factor: var.prime's slot.factor = r, taken to be in Montgomery form
;
; r must not be 0 mod m, however small a prime is. A residue with each limb halved and the lowest bit
; set is at least 1 and below m.
;
; Destroys   the accumulator and slot.first, and leaves all other registers dirty
ROUTINE draw_factor
        lea     rdi, [work + slot.first]
        call    fill_at_random
        LOAD    slot.first
        MULTIPLY slot.r_squared
        STORE_REDUCED slot.first
        PRIMES_SLOT rdi, slot.factor
        lea     rdx, [work + slot.first]
        lea     rsi, [number_one]
        jmp     fill_halved
END_ROUTINE

; blind_step: the last of these steps writes slot.base, and var.prime's unblinder and r^e
ROUTINE blind_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        SET_MODULUS slot.prime
        RECALL  eax, var.part
        test    eax, eax
        jnz     .raise
        call    draw_factor
.raise:
        PRIMES_SLOT rcx, slot.factor
        call    raise_through_e
        test    eax, eax
        jnz     .done

        STORE   slot.entry
        call    multiply_by_chosen
        PRIMES_SLOT rdi, slot.factor_to_e
        call    store_reduced
        LOAD    slot.entry
        call    square_accumulator
        MULTIPLY slot.r_squared
        STORE_REDUCED slot.entry

        FILL_HALVES fill_from_input
        lea     rsi, [work + slot.entry]
        PRIMES_SLOT rdi, slot.unblinder, 2
        call    multiply_wide
        lea     rdi, [work + slot.first]
        RECALL  rsi, var.shares
        lea     rdx, [rsi + SLOT_BYTES]
        call    subtract_modular
        LOAD    slot.first
%rep 2
        PRIMES_SLOT rsi, slot.factor
        call    multiply_accumulator
%endrep
        STORE   slot.base
.done:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

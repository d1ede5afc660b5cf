; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that blind the input c, so that no caller chooses or knows the exponentiation's operands.
; With a random r, and since e * dp = 1 mod p - 1:
;
;       unblinder = c * r^(e - 1),   base = unblinder * r,   base^(dp - 1) * unblinder = c^dp mod p
;
; which needs no inversion. dp is odd, so dp - 1 is dp without its lowest bit.

%macro NEXT_FROM_KEYSTREAM 0
        call    fresh_keystream
%endmacro

%macro NEXT_HALVED 0
        NEXT_FROM_SLOT
        vpsrlq  ymm0, ymm0, 1
        vpsrlq  ymm1, ymm1, 1
        vpor    ymm0, ymm0, [rsi]
        add     rsi, STRIP_BYTES
%endmacro

SLOT_FILLER fill_at_random, NEXT_FROM_KEYSTREAM
SLOT_FILLER fill_halved, NEXT_HALVED            ; rdx: a slot; rsi: bits to set afterwards

; draw_factor: slot.factor = r, taken to be in Montgomery form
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
        lea     rdi, [work + slot.factor]
        lea     rdx, [work + slot.first]
        lea     rsi, [number_one]
        jmp     fill_halved
END_ROUTINE

; blind_step: the last of these steps writes slot.base, fully reduced, and var.prime's unblinder
ROUTINE blind_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        SET_MODULUS slot.prime
        RECALL  eax, var.part
        test    eax, eax
        jnz     .raise
        call    draw_factor
.raise:
        call    raise_through_e
        test    eax, eax
        jnz     .done

        STORE   slot.entry
        call    fill_wide_from_input
        call    reduce_wide
        LOAD    slot.entry
        MULTIPLY slot.first
        PRIMES_SLOT rdi, slot.unblinder
        call    store_accumulator
        MULTIPLY slot.factor
        STORE_REDUCED slot.base
.done:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

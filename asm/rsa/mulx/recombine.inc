; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that unblinds the two residues, and joins them by Garner's formula:
;
;       m = m_q + q * h,  where h = (m_p - m_q) / q mod p
;
; That h is 0 exactly when m is below q, so the formula is never applied to m itself. Each share of the
; unblinders gives a random number mod n, and m is the difference of the two.
;
; Nothing here assumes that q < p, or that the two are near in size.

; join_share: slot.wide = the number below n that is its lower half mod q, and p's residue times a share
; of the unblinder mod p
;
; Requires   the modulus set to p; 1 / q in slot.q_inverse, in Montgomery form; and p's residue over q
;            in slot.entry
;
; Register     Entry              Exit
; rsi          the share's slot   dirty
; all others   -                  dirty, the modulus too
ROUTINE join_share
        call    load_accumulator
        MULTIPLY slot.entry
        STORE_REDUCED slot.first
        LOAD    slot.wide
        MULTIPLY slot.q_inverse
        STORE_REDUCED slot.second
        SUBTRACT slot.second, slot.first, slot.second   ; h
        lea     rsi, [work + slot.other_prime]
        jmp     add_product
END_ROUTINE

; subtract_wide: slot.wide = itself - slot.subtrahend mod n
;
; Doubles var.span for the rest of the step, and leaves all other registers dirty.
ROUTINE subtract_wide
        RECALL  rax, var.span
        add     eax, eax
        REMEMBER var.span, rax
        lea     rdi, [work + slot.n]
        REMEMBER var.modulus, rdi
        mov     edx, rr_work.key + rr_rsa_key.n - rr_work.input
        call    fill_from_input
        SUBTRACT slot.wide, slot.wide, slot.subtrahend
        RETURN
END_ROUTINE

; seal_result: rr_work.sealed_result = slot.wide
;
; Register             Entry   Exit
; ymm0-8               -       dirty
; rax, rcx, rdx, rsi   -       public
ROUTINE seal_result
        lea     rsi, [work + slot.wide]
        RECALL  ecx, rr_work.prime_bytes
        add     ecx, ecx
        xor     edx, edx
.next_strip:
        UNSEAL  [rsi]
        MOVE_STRIP OUTGOING, INCOMING
        NAME_STRIP result, OUTGOING
        SEAL_RESULT_STRIP result0, result1
        add     rsi, sealed_size
        add     edx, STRIP_BYTES
        cmp     edx, ecx
        jb      .next_strip
        RETURN
END_ROUTINE

; recombine_step: reads both residues, and writes the sealed result
ROUTINE recombine_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.other_prime, SECRET_Q
        IMPORT  slot.r_squared, SECRET_RR_P
        IMPORT  slot.q_inverse, SECRET_QINV

        SET_MODULUS slot.other_prime
        LOAD    slot.residue + SLOT_BYTES
        MULTIPLY slot.unblinder + 2 * SLOT_BYTES
        STORE_REDUCED slot.waiting_share
        LOAD    slot.residue + SLOT_BYTES
        MULTIPLY slot.unblinder + 3 * SLOT_BYTES
        STORE_REDUCED slot.wide

        SET_MODULUS slot.prime
        LOAD    slot.q_inverse
        MULTIPLY slot.r_squared
        STORE_REDUCED slot.q_inverse
        LOAD    slot.residue
        MULTIPLY slot.q_inverse
        STORE   slot.entry

        lea     rsi, [work + slot.unblinder + SLOT_BYTES]
        call    join_share
        lea     rdi, [work + slot.subtrahend]
        lea     rdx, [work + slot.wide]
        call    fill_from_slot
        call    fill_from_slot
        lea     rdi, [work + slot.wide]
        lea     rdx, [work + slot.waiting_share]
        call    fill_from_slot
        SET_MODULUS slot.prime
        lea     rsi, [work + slot.unblinder]
        call    join_share

        call    subtract_wide
        call    seal_result
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

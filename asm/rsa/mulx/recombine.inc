; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that unblinds the two residues, and joins them by Garner's formula:
;
;       m = m_q + q * h,  where h = (m_p - m_q) / q mod p
;
; Nothing here assumes that q < p, or that the two are near in size.

; add_strip_product: adds slot.other_prime * a strip to a number, and appends a strip to that
;
; Register     Entry                      Exit
; rsi          the sealed strip           dirty
; rdi          the number's first strip   just past its last
; all others   -                          dirty, the modulus too
ROUTINE add_strip_product
        UNSEAL  [rsi]
        MOVE_STRIP HELD, INCOMING
        CLEAR_SUM
        xor     esi, esi
.next_strip:
        UNSEAL  [rdi]
        MOVE_STRIP OUTGOING + 2, INCOMING
        UNSEAL  [work + slot.other_prime + rsi]
        movq    mm0, work               ; a pass needs every GPR
        movq    mm1, rsi
        movq    mm2, rdi
        USE_MULTIPLICAND HELD
        PRODUCT_PASS OUTGOING, OUTGOING + 2, INCOMING, consume
        movq    work, mm0
        movq    rsi, mm1
        movq    rdi, mm2
        SEAL    OUTGOING
        add     esi, sealed_size
        RECALL  rax, var.span
        cmp     rsi, rax
        jb      .next_strip
        SAVE_SUM OUTGOING
        SEAL    OUTGOING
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
        call    fill_one

        SET_MODULUS slot.other_prime
        LOAD    slot.residue + SLOT_BYTES
        MULTIPLY slot.unblinder + SLOT_BYTES
        MULTIPLY slot.one
        STORE_REDUCED slot.wide                 ; m_q

        SET_MODULUS slot.prime
        LOAD    slot.wide
        MULTIPLY slot.r_squared
        MULTIPLY slot.q_inverse
        STORE_REDUCED slot.second               ; m_q / q
        LOAD    slot.residue
        MULTIPLY slot.unblinder
        MULTIPLY slot.q_inverse
        STORE_REDUCED slot.first                ; m_p / q
        SUBTRACT slot.first, slot.first, slot.second

        xor     eax, eax
.next_strip:
        REMEMBER var.position, eax
        lea     rsi, [work + slot.first + rax]
        lea     rdi, [work + slot.wide + rax]
        call    add_strip_product
        RECALL  eax, var.position
        add     eax, sealed_size
        RECALL  rcx, var.span
        cmp     eax, ecx
        jb      .next_strip

        call    seal_result
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

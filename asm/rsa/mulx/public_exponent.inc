; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Raises a slot to e - 1, for blinding and for the check. A long e takes several steps.

; raise_through_e: one step's share, which is the bits of e below var.position, down to var.stop
;
; The first step starts from the slot, and each other from the power that the last one stored.
;
; Ensures    after the last step, accumulator = slot^(e - 1), in Montgomery form; var.factor is the slot
; Leaks      e, which is public
;
; Register     Entry      Exit
; rcx          the slot   dirty
; eax          -          0 after the last step
; all others   -          dirty, but a resident accumulator
ROUTINE raise_through_e
        REMEMBER var.factor, rcx
        POWER_SLOT rsi, read
        RECALL  eax, var.part
        test    eax, eax
        cmovz   rsi, rcx
        call    load_accumulator
.next_bit:
        call    square_accumulator
        RECALL  eax, var.position
        dec     eax
        jz      .done                   ; e - 1 is e without its lowest bit
        REMEMBER var.position, eax
        mov     edx, eax
        shr     edx, 5
        RECALL  ecx, rr_work.key + rr_rsa_key.e + 4 * rdx
        shrx    ecx, ecx, eax
        test    ecx, 1
        jz      .bit_done
        call    multiply_by_chosen
.bit_done:
        RECALL  eax, var.position
        RECALL  ecx, var.stop
        cmp     eax, ecx
        ja      .next_bit

        POWER_SLOT rdi, written
        call    store_accumulator
        mov     eax, 1
.done:
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Powers by the public exponent, for the blinding and the check. They take e two bits at a time, so
; that the longest e fits in one step.

%define exponent_bit    r14d

; fetch_power_for_e: the base to the power of two bits of e - 1
;
; Register       Entry               Exit
; exponent_bit   the lower of them   unchanged
; B              -                   that power; unchanged if both bits are clear
; edx            -                   0 if both bits are clear
; rcx            -                   dirty
ROUTINE LOCAL(fetch_power_for_e)
        mov     eax, exponent_bit
        shr     eax, 5
        RECALL  edx, rr_work.key + rr_rsa_key.e + 4 * rax
        cmp     eax, 1
        sbb     edx, 0                                  ; e is odd, so this borrows no further
        shrx    edx, edx, exponent_bit
        and     edx, 3
        jz      .done
        add     edx, SLOT_BASE - 1
        mov     ecx, this_step
        jmp     LOCAL(unseal)
.done:
        RETURN
END_ROUTINE

; seal_powers_for_e: seals A as SLOT_BASE, and then its square and its cube if e has use for them
;
; Register         Entry      Exit
; A                the base   dirty
; B, rcx, rdx      -          dirty
ROUTINE LOCAL(seal_powers_for_e)
        mov     edx, SLOT_BASE
        call    LOCAL(seal)
        mov     ecx, EXPONENT_BYTES - 4
.next_word:
        RECALL  eax, rr_work.key + rr_rsa_key.e + rcx
        test    eax, 0xaaaaaaaa
        jnz     .more
        sub     ecx, 4
        jae     .next_word
        RETURN
.more:
        EACH_REGISTER vmovdqa64 B_r, A_r
        inc     edx
        call    LOCAL(multiply)
        call    LOCAL(seal)
        inc     edx
        call    LOCAL(multiply)
        jmp     LOCAL(seal)
END_ROUTINE

; raise_to_e_less_one: A = A^(e - 1), in Montgomery form
;
; Requires   M set up; A < 3M
; Ensures    A < 3M; SLOT_BASE holds the base
; Leaks      e, which is public
;
; Register                    Entry      Exit
; A                           the base   its power
; B, rcx, rdx, exponent_bit   -          dirty
ROUTINE LOCAL(raise_to_e_less_one)
        call    LOCAL(seal_powers_for_e)
        call    exponent_bits
        lea     exponent_bit, [rax - 1]
        and     exponent_bit, ~1
        call    LOCAL(fetch_power_for_e)
        EACH_REGISTER vmovdqa64 A_r, B_r
.next_pair:
        sub     exponent_bit, 2
        jb      .done
        mov     ecx, 2
        call    LOCAL(square)
        call    LOCAL(fetch_power_for_e)
        test    edx, edx
        jz      .next_pair
        call    LOCAL(multiply)
        jmp     .next_pair
.done:
        RETURN
END_ROUTINE

; multiply_by_slot: A = A * slot / R mod M, for a slot that this step wrote
;
; Register   Entry      Exit
; A          a factor   the product
; edx        the slot   unchanged
; B, rcx     -          dirty
ROUTINE LOCAL(multiply_by_slot)
        mov     ecx, this_step
        call    LOCAL(unseal)
        jmp     LOCAL(multiply)
END_ROUTINE

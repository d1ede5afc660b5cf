; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that check the sealed result: m < n, and m^e = c mod p and mod q.
;
; They start again from the key, the caller's input and the sealed result. They read nothing else
; that the exponentiation wrote, so no one corrupted value can spoil both the result and its check.

; range_step: fails unless m < n
;
; Leaks      that verdict
ROUTINE range_step
        RECALL  ecx, rr_work.prime_bytes
        add     ecx, ecx
        xor     edx, edx
        xor     ebp, ebp
.next_strip:
        call    unseal_result_strip
        LOAD_SUM 0
        RECALL_VECTOR ymm0, rr_work.key + rr_rsa_key.n + rdx, ymm2
        RECALL_VECTOR ymm1, rr_work.key + rr_rsa_key.n + rdx + 32, ymm2
        add     carry_mask, carry_mask
        COMBINE_SUM sbb, 0
        sbb     carry_mask, carry_mask
        add     edx, STRIP_BYTES
        cmp     edx, ecx
        jb      .next_strip

        mov     eax, RR_FAULT
        test    carry_mask, carry_mask
        VERDICT jz, .done
        or      dword [work + rr_work.passed_checks], PASSED_RANGE
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE

; check_congruence: compares the accumulator with the input, mod var.prime
;
; Requires   accumulator < 2 * the prime, in Montgomery form
; Leaks      that verdict
;
; Register     Entry   Exit
; eax          -       RR_MORE if they are congruent, else RR_FAULT
; all others   -       dirty
%define difference      ymm9
ROUTINE check_congruence
        STORE_REDUCED slot.entry
        call    fill_wide_from_input
        call    reduce_wide
        vpxor   difference, difference, difference
        RECALL  rsi, var.span
.next_strip:
        UNSEAL  [work + slot.first + rsi - sealed_size]
        vmovdqa ymm7, ymm0
        vmovdqa ymm8, ymm1
        UNSEAL  [work + slot.entry + rsi - sealed_size]
        vpxor   ymm0, ymm0, ymm7
        vpxor   ymm1, ymm1, ymm8
        vpor    difference, difference, ymm0
        vpor    difference, difference, ymm1
        sub     esi, sealed_size
        jnz     .next_strip

        mov     eax, RR_FAULT
        vptest  difference, difference
        VERDICT jnz, .done
        RECALL  ecx, var.prime
        lea     ecx, [PASSED_MOD_P + (PASSED_MOD_Q - PASSED_MOD_P) * rcx]
        or      [work + rr_work.passed_checks], ecx
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE
%undef difference

; check_step: the first of these steps starts from the sealed result, and the last compares
ROUTINE check_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        SET_MODULUS slot.prime
        RECALL  eax, var.part
        test    eax, eax
        jnz     .raise
        lea     rdi, [work + slot.wide]
        xor     edx, edx
        call    fill_from_result
        call    fill_from_result
        call    reduce_wide
        lea     rdi, [work + slot.factor]
        lea     rdx, [work + slot.first]
        call    fill_from_slot
.raise:
        call    raise_through_e
        test    eax, eax
        jnz     .more
        MULTIPLY slot.factor
        jmp     check_congruence
.more:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that check the sealed result: m < n, and (m * r)^e = c * r^e mod p and mod q.
;
; They start again from the key, the caller's input and the sealed result, and take only r and r^e
; from the blinding. No one corrupted value can spoil both the result and its check: if r^e is off by a
; factor f, then m^e is off by f^2, because the blinding squares it. The two agree only if f is 1 or 0.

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

; check_congruence: compares the accumulator with c * r^e mod var.prime, and r^e with 0
;
; Requires   accumulator < 2 * the prime, and not in Montgomery form
; Leaks      those verdicts
;
; Register     Entry   Exit
; eax          -       RR_MORE if only the first two are congruent, else RR_FAULT
; all others   -       dirty
%define difference      ymm9
%define factor_bits     ymm10
ROUTINE check_congruence
        STORE_REDUCED slot.entry
        FILL_HALVES fill_from_input
        PRIMES_SLOT rsi, slot.factor_to_e
        lea     rdi, [work + slot.first]
        call    multiply_wide
        SUBTRACT slot.first, slot.first, slot.second
        vpxor   difference, difference, difference
        vpxor   factor_bits, factor_bits, factor_bits
        PRIMES_SLOT rdi, slot.factor_to_e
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
        UNSEAL  [rdi + rsi - sealed_size]
        vpor    factor_bits, factor_bits, ymm0
        vpor    factor_bits, factor_bits, ymm1
        sub     esi, sealed_size
        jnz     .next_strip

        mov     eax, RR_FAULT
        vptest  factor_bits, factor_bits
        VERDICT jz, .done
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
%undef factor_bits

; check_step: the first of these steps starts from the sealed result, and the last compares
ROUTINE check_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        RECALL  eax, var.part
        test    eax, eax
        jz      .blind
        SET_MODULUS slot.prime
        jmp     .raise
.blind:
        FILL_HALVES fill_from_result
        PRIMES_SLOT rsi, slot.factor
        lea     rdi, [work + slot.first]
        call    multiply_wide
        SUBTRACT slot.blinded_result, slot.first, slot.second
        LOAD    slot.blinded_result
        MULTIPLY slot.r_squared
        STORE   slot.base
.raise:
        lea     rcx, [work + slot.base]
        call    raise_through_e
        test    eax, eax
        jnz     .more
        MULTIPLY slot.blinded_result
        jmp     check_congruence
.more:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

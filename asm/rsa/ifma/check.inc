; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The check of the sealed result. It starts again from the key, the input and rr_work.sealed_result,
; and reads no slot that an earlier step wrote.

; check_range: ends the step unless m < n, and records PASSED_RANGE
;
; Leaks      whether it is
;
; Register     Entry   Exit
; B, rdx, k7   -       dirty
ROUTINE LOCAL(check_range)
        xor     edx, edx
        kxorw   k7, k7, k7                              ; the borrow of m - n
.next_strip:
        call    unseal_result_strip
        vinserti64x4 T0, zmm0, ymm1, 1
        RECALL_ZMM T1, rr_work.key + rr_rsa_key.n + rdx, T2
        vpcmpuq k5, T0, T1, CMP_LT                      ; a lane that borrows carries in this sum,
        vpcmpuq k6, T0, T1, CMP_LE                      ; and an equal one passes a carry on
        kaddw   k7, k7, k5
        kaddw   k7, k7, k6
        kshiftrw k7, k7, 8
        add     edx, STRIP_BYTES
        cmp     edx, 2 * PRIME_BYTES
        jb      .next_strip
        kortestw k7, k7
        VERDICT jz, step_failed
        or      dword [work + rr_work.passed_checks], PASSED_RANGE
        RETURN
END_ROUTINE

; check_step: checks that m^e = input mod `prime`, and with p that m < n. Both sides are over R^2.
;
; Leaks      the verdicts
;
; Register     Entry   Exit
; eax          -       RR_MORE
; all others   -       dirty
ROUTINE LOCAL(check_step)
        test    prime, prime
        jnz     .range_done
        call    LOCAL(check_range)
.range_done:
        call    LOCAL(fetch_prime)
        FETCH_OVER_R fetch_input
        POWER_OF_TWO B, 0                               ; a short prime needs this to get below 3M
        call    LOCAL(multiply)
        call    LOCAL(reduce_fully)
        mov     edx, SLOT_INPUT
        call    LOCAL(seal)

        FETCH_OVER_R fetch_result
        mov     edx, SLOT_RESULT
        call    LOCAL(seal)
        call    LOCAL(times_r_squared)
        call    LOCAL(raise_to_e_less_one)
        mov     edx, SLOT_RESULT
        call    LOCAL(multiply_by_slot)
        POWER_OF_TWO B, 0
        call    LOCAL(multiply)
        call    LOCAL(reduce_fully)

        mov     edx, SLOT_INPUT
        mov     ecx, this_step
        call    LOCAL(unseal)
        CLEAR   T0
        EACH_REGISTER vpternlogq T0, A_r, B_r, TERN_X | (TERN_Y ^ TERN_Z)
        vptestmq k4, T0, T0
        kortestw k4, k4
        VERDICT jnz, step_failed
%if WAYS == 2
        mov     eax, PASSED_MOD_P | PASSED_MOD_Q
%else
        imul    eax, prime, PASSED_MOD_Q - PASSED_MOD_P
        add     eax, PASSED_MOD_P
%endif
        or      [work + rr_work.passed_checks], eax
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The check of the sealed result. It starts again from the key, the input and rr_work.sealed_result,
; and takes only r and r^e from the blinding. No one corrupted value can spoil both the result and its
; check: if r^e is off by a factor f, then m^e is off by f^2, because the blinding squares it. The two
; agree only if f is 1 or 0.

%assign SLOT_INPUT_SHARE SLOT_SCRATCH
%assign SLOT_BLINDED_INPUT SLOT_SCRATCH + 1
%assign SLOT_RESULT_SHARE SLOT_SCRATCH + 2
%assign SLOT_BLINDED_RESULT SLOT_SCRATCH + 3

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

; check_factor: ends the step if r^e = 0 mod M
;
; Leaks      whether it is
;
; Register                   Entry   Exit
; factor_slot, factor_step   -       where r^e is
; A, B, rcx, rdx             -       dirty
ROUTINE LOCAL(check_factor)
        PRIMES_SLOT SLOT_FACTOR_TO_E
        mov     ecx, table_step
        mov     factor_slot, edx
        mov     factor_step, ecx
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 A_r, B_r
        call    LOCAL(reduce_fully)
        CLEAR   T0
        EACH_REGISTER vporq T0, T0, A_r
        CLEAR   T1
%assign lane 0
%rep LANES
        BROADCAST_LANE T2, T0, lane
        vporq   T1, T1, T2
  %assign lane lane + 1
%endrep
%undef lane
        vptestnmq k4, T1, T1
        kortestw k4, k4
        VERDICT jnz, step_failed
        RETURN
END_ROUTINE

; check_step: checks that (m * r)^e = c * r^e mod `prime`, and with p that m < n. Both sides are over R.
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
        call    LOCAL(check_factor)
        mov     share_slot, SLOT_INPUT_SHARE
        FETCH_HALVES fetch_input
        call    LOCAL(multiply_wide)
        call    LOCAL(subtract_shares)
        mov     ecx, 5
        call    LOCAL(reduce_often)
        mov     edx, SLOT_BLINDED_INPUT
        call    LOCAL(seal)

        PRIMES_SLOT SLOT_FACTOR
        mov     factor_slot, edx
        mov     share_slot, SLOT_RESULT_SHARE
        FETCH_HALVES fetch_result
        call    LOCAL(multiply_wide)
        call    LOCAL(subtract_shares)
        mov     edx, SLOT_BLINDED_RESULT
        call    LOCAL(seal)
        call    LOCAL(times_r_squared)
        call    LOCAL(raise_to_e_less_one)
        mov     edx, SLOT_BLINDED_RESULT
        call    LOCAL(multiply_by_slot)
        call    LOCAL(reduce_fully)

        mov     edx, SLOT_BLINDED_INPUT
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

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that blinds the input c and builds the window table. For a random r and u = c * r^(2e-2),
;
;       c^dp = (u * r^2)^(dp-1) * u  mod p
;
; so the table's base is u * r^2, which whoever chose c cannot predict, and nothing is inverted.
; check.inc says why r is squared. Core never passes c = 0, which no factor would change.

; draw_blinding_value: A = a number from keystream, above 0 and below M
;
; Requires   M set up
;
; Register      Entry   Exit
; A             -       r, which is taken to be in Montgomery form
; B, rcx, rdx   -       dirty
ROUTINE LOCAL(draw_blinding_value)
        mov     edx, SLOT_BLINDING
        mov     ecx, this_step
        call    LOCAL(keystream)
        EACH_REGISTER vmovdqa64 B_r, SUM_r
        POWER_OF_TWO A, 0
        call    LOCAL(multiply)
        call    LOCAL(reduce_fully)
        EACH_REGISTER vpsrlq A_r, A_r, 1                ; leaves room to make it odd
        vpbroadcastq T0, [ifma_one]
        vporq   A0{LOWEST_LANE}, A0, T0
        RETURN
END_ROUTINE

; blind_input: A = u * r^2. Seals the shares of u, and r and r^e. All are in Montgomery form.
;
; Requires   M set up for `prime`
;
; Register                                 Entry   Exit
; A                                        -       the blinded input
; B, rcx, rdx, rsi, r8-r10, exponent_bit   -       dirty
ROUTINE LOCAL(blind_input)
        call    LOCAL(draw_blinding_value)
        PRIMES_SLOT SLOT_FACTOR
        call    LOCAL(seal)
        call    LOCAL(raise_to_e_less_one)
        mov     edx, SLOT_BASE
        mov     ecx, this_step
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 SUM_r, B_r
        EACH_REGISTER vmovdqa64 B_r, A_r                ; r^(e-1) outlasts a multiplication there
        EACH_REGISTER vmovdqa64 A_r, SUM_r
        call    LOCAL(multiply)
        PRIMES_SLOT SLOT_FACTOR_TO_E
        call    LOCAL(seal)
        EACH_REGISTER vmovdqa64 A_r, B_r
        mov     ecx, 1
        call    LOCAL(square)
        call    LOCAL(times_r_squared)
        mov     edx, SLOT_SCRATCH
        call    LOCAL(seal)

        mov     factor_slot, edx
        mov     factor_step, this_step
        mov     share_slot, SLOT_UNBLINDER
        FETCH_HALVES fetch_input
        call    LOCAL(multiply_wide)
        mov     edx, SLOT_UNBLINDER + 1
        call    LOCAL(seal)
        call    LOCAL(subtract_shares)
        mov     edx, SLOT_BASE
        call    LOCAL(multiply_by_slot)
        jmp     LOCAL(multiply)
END_ROUTINE

; prepare_step: seals `prime`, its exponent less one, the blinding, the table and the first power
;
; Register     Entry   Exit
; eax          -       RR_MORE
; all others   -       dirty
ROUTINE LOCAL(prepare_step)
        call    LOCAL(fetch_prime)
%ifdef RR_PLANT_SPILL                   ; the memory scanner's control
        EACH_REGISTER vmovdqa64 [work + rr_work_size - VECTOR_BYTES * (r + 1)], M_r
%endif
        EACH_REGISTER vmovdqa64 A_r, M_r
        mov     edx, SLOT_PRIME
        call    LOCAL(seal)

        FETCH_SECRET SECRET_DP, digit_plan
        POWER_OF_TWO A, 0
        EACH_REGISTER vpxorq A_r, A_r, B_r              ; the exponent is odd
        mov     edx, SLOT_EXPONENT
        call    LOCAL(seal)

        FETCH_SECRET SECRET_RR_P
        POWER_OF_TWO A, 2 * SPARE_BITS
        call    LOCAL(multiply)                         ; R, which stands for 1
        xor     edx, edx
        call    LOCAL(seal_entry)
        POWER_SLOT this_step
        call    LOCAL(seal)

        call    LOCAL(blind_input)
        EACH_REGISTER vmovdqa64 B_r, A_r
        mov     edx, 1
        call    LOCAL(seal_entry)
.next_entry:
        inc     edx
        call    LOCAL(multiply)
        call    LOCAL(seal_entry)
        cmp     edx, TABLE_ENTRIES - 1
        jb      .next_entry
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

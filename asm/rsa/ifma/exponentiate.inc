; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that raise the table's base to the sealed exponent, by fixed windows.

%assign WINDOWS (PRIME_BITS + WINDOW_BITS - 1) / WINDOW_BITS
%assign DIGITS (WINDOWS + WINDOWS_PER_DIGIT - 1) / WINDOWS_PER_DIGIT
%assign POWER_STEPS (DIGITS + DIGITS_PER_STEP - 1) / DIGITS_PER_STEP

%define digit           r14d            ; which digit of the exponent, counted from the lowest
%define last_digit      r8d             ; ... and the lowest that this step takes
%define window_shift    r15d            ; where in that digit the window is

; fetch_digit: unseals one digit of the exponent
;
; Register      Entry    Exit
; digit         which    unchanged
; M_INV         set up   the digit in each number's top lane; still set up
; B, rcx, rdx   -        dirty
ROUTINE LOCAL(fetch_digit)
        mov     edx, SLOT_EXPONENT
        mov     ecx, table_step
        call    LOCAL(unseal)
        mov     ecx, digit
        jmp     .count
.drop:
        DROP_LIMB B
.count:
        sub     ecx, 1
        jae     .drop
        BROADCAST_LANE T0, B0, 0
        vmovdqa64 T0{BELOW_TOP_LANE}, M_INV
        vmovdqa64 M_INV, T0
        RETURN
END_ROUTINE

; multiply_by_window: multiplies A by the table's entry for one window of the digit in M_INV
;
; Register         Entry              Exit
; A                the power so far   the product, loose
; window_shift     which window       unchanged
; B, rcx, k0, k7   -                  dirty
ROUTINE LOCAL(multiply_by_window)
        BROADCAST_LANE T0, M_INV, LANES - 1
        mov     eax, window_shift
        vpbroadcastq T1, rax
        vpsrlvq T0, T0, T1
        vpbroadcastq T1, [ifma_counting + 8 * (TABLE_ENTRIES - 1)]
        vpandq  T0, T0, T1
        mov     ecx, table_step
        jmp     LOCAL(multiply_by_entry)
END_ROUTINE

; seal_residue_share: seals A times a share of the unblinder, fully reduced, as that of the residue
;
; Register      Entry                               Exit
; A             the power, out of Montgomery form   dirty
; esi           which share                         unchanged
; B, rcx, rdx   -                                   dirty
ROUTINE LOCAL(seal_residue_share)
        lea     edx, [rsi + SLOT_UNBLINDER]
        mov     ecx, table_step
        call    LOCAL(unseal)
        call    LOCAL(multiply)
        call    LOCAL(reduce_fully)
        imul    edx, prime, 2
        lea     edx, [rdx + rsi + SLOT_RESIDUE]
        jmp     LOCAL(seal)
END_ROUTINE

; power_step: takes the next DIGITS_PER_STEP digits of the exponent. The last such step unblinds
; the power, into two shares of the prime's residue.
;
; Register     Entry                        Exit
; eax          which of the phase's steps   RR_MORE
; all others   -                            dirty
ROUTINE LOCAL(power_step)
        mov     last_digit, POWER_STEPS - 1
        sub     last_digit, eax
        imul    last_digit, last_digit, DIGITS_PER_STEP
        call    ifma_spread_keys
        mov     edx, SLOT_PRIME
        mov     ecx, table_step
        call    LOCAL(unseal)
        call    LOCAL(set_up_modulus)
        mov     ecx, this_step
        dec     ecx
        POWER_SLOT ecx
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 A_r, B_r

        mov     digit, last_digit
        add     digit, DIGITS_PER_STEP - 1
        cmp     last_digit, (POWER_STEPS - 1) * DIGITS_PER_STEP
        jne     .next_digit
        mov     digit, DIGITS - 1
        mov     window_shift, (WINDOWS - 1) % WINDOWS_PER_DIGIT * WINDOW_BITS
        call    LOCAL(fetch_digit)
        jmp     .squared                                ; the power is still 1

.next_digit:
        call    LOCAL(fetch_digit)
        mov     window_shift, DIGIT_BITS - WINDOW_BITS
.next_window:
        mov     ecx, WINDOW_BITS
        call    LOCAL(square_loose)
.squared:
        call    LOCAL(multiply_by_window)
        sub     window_shift, WINDOW_BITS
        jae     .next_window
        dec     digit
        cmp     digit, last_digit
        jge     .next_digit
        call    LOCAL(settle)
        call    LOCAL(check_table)

        POWER_SLOT this_step
        test    last_digit, last_digit
        jz      .unblind
        call    LOCAL(seal)
        jmp     .done
.unblind:
        POWER_OF_TWO B, 0
        call    LOCAL(multiply)
        call    LOCAL(seal)
        xor     esi, esi
        call    LOCAL(seal_residue_share)
        POWER_SLOT this_step
        mov     ecx, this_step
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 A_r, B_r
        inc     esi
        call    LOCAL(seal_residue_share)
.done:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that check the sealed result: m < n, and m^e = c mod p and mod q.
;
; They start again from the key, the caller's input and the sealed result. They read nothing else
; that the exponentiation wrote, so no one corrupted value can spoil both the result and its check.

; check_range: eax = RR_MORE if m < n, else RR_FAULT
;
; Leaks      that verdict
ROUTINE check_range
        mov     rsi, [work + rr_work.key]
        mov     ecx, [work + rr_work.prime_bytes]
        add     ecx, ecx
        xor     edx, edx
        xor     ebp, ebp
.next_strip:
        call    unseal_result_strip
        LOAD_SUM 0
        vmovdqu ymm0, [rsi + rr_key.n + rdx]
        vmovdqu ymm1, [rsi + rr_key.n + rdx + 32]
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

; check_congruence: eax = RR_MORE if the accumulator is the input mod var.prime, else RR_FAULT
;
; Requires   accumulator < 2 * the prime, in Montgomery form
; Leaks      that verdict
%define difference      ymm9
ROUTINE check_congruence
        STORE_REDUCED slot.entry
        call    fill_wide_from_input
        call    reduce_wide
        vpxor   difference, difference, difference
        mov     rsi, [work + var.span]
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
        mov     ecx, [work + var.prime]
        lea     ecx, [PASSED_MOD_P + (PASSED_MOD_Q - PASSED_MOD_P) * rcx]
        or      [work + rr_work.passed_checks], ecx
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE
%undef difference

; check_step: raises m through the bits of e below var.position, down to var.stop
;
; The first part starts from the sealed result, and the last compares. e is public.
ROUTINE check_step
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        SET_MODULUS slot.prime
        POWER_SLOT rsi, read
        cmp     dword [work + var.part], 0
        jne     .load
        lea     rdi, [work + slot.wide]
        xor     edx, edx
        call    fill_from_result
        call    fill_from_result
        call    reduce_wide
        lea     rdi, [work + slot.base]
        lea     rdx, [work + slot.first]
        call    fill_from_slot
        lea     rsi, [work + slot.base]
.load:
        call    load_accumulator

.next_bit:
        call    square_accumulator
        dec     dword [work + var.position]
        mov     ecx, [work + var.position]
        mov     edx, ecx
        shr     edx, 3
        add     rdx, [work + rr_work.key]
        movzx   eax, byte [rdx + rr_key.e]
        and     ecx, 7
        shrx    eax, eax, ecx
        test    eax, 1
        jz      .bit_done
        MULTIPLY slot.base
.bit_done:
        mov     eax, [work + var.position]
        cmp     eax, [work + var.stop]
        jne     .next_bit

        test    eax, eax                ; e is odd, so the last product was by the reduced base
        jz      check_congruence
        POWER_SLOT rdi, written
        call    store_accumulator
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

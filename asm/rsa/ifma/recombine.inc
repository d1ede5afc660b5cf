; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that joins the residues: m = mq + q * ((mp - mq) * qinv mod p). With WAYS = 2 only the
; lower lanes matter; what the upper ones compute cannot reach them.

%assign STEPS_PER_PRIME 1 + POWER_STEPS
%assign RESULT_STRIPS 2 * PRIME_STRIPS

; Once h is known, the result's bytes gather where M and N were.
NAME_REGISTERS RESULT, 21, 8

; fetch_mq: B = m mod q, in p's lanes
;
; Register   Entry   Exit
; B          -       the residue
; rcx, rdx   -       dirty
ROUTINE LOCAL(fetch_mq)
        mov     edx, SLOT_RESIDUE + 2 - WAYS
        mov     ecx, 2 / WAYS * STEPS_PER_PRIME
        call    LOCAL(unseal)
%if WAYS == 2
        EACH_REGISTER valignq B_r, B_r, B_r, LANES
%endif
        RETURN
END_ROUTINE

; multiply_to_bytes: RESULT0... = the low 2k bits of SUM + A * B, little-endian
;
; Each round yields one limb. A shift by 64 or more, or by a negative count, gives zero, so every
; lane of the result can be offered that limb and takes just the bits that belong to it.
;
; Requires   SUM trimmed
;
; Register   Entry        Exit
; A          a factor     unchanged
; B          the other    dirty
; SUM        the addend   dirty
; RESULT     -            the bytes, in place of M and N
; rcx        -            dirty
ROUTINE LOCAL(multiply_to_bytes)
%assign strip 0
%rep RESULT_STRIPS
        CLEAR   RESULT%[strip]
  %assign strip strip + 1
%endrep
        xor     ecx, ecx                                ; the limb's position, in bits
.next_limb:
        BROADCAST_LANE T1, B0, 0
        DROP_LIMB B
        EACH_REGISTER vpmadd52luq SUM_r, A_r, T1
        CARRY   SUM1, SUM0, T0
        CLEAR   T2
        vpermq  T2, T2, SUM0
        DROP_LIMB SUM
        EACH_REGISTER vpmadd52huq SUM_r, A_r, T1

        vpbroadcastq T0, [ifma_limb_mask]
        vpandq  T2, T2, T0
        vmovdqa64 T3, [ifma_counting]
        vpsllq  T3, T3, 6                               ; each lane's position in its strip
%assign strip 0
%rep RESULT_STRIPS
        lea     rax, [rcx - 8 * STRIP_BYTES * strip]
        vpbroadcastq T4, rax
        vpsubq  T0, T4, T3
        vpsubq  T1, T3, T4
        vpsllvq T0, T2, T0
        vpsrlvq T1, T2, T1
        vpternlogq RESULT%[strip], T0, T1, TERN_X | TERN_Y | TERN_Z
  %assign strip strip + 1
%endrep
        add     ecx, LIMB_BITS
        cmp     ecx, 2 * PRIME_BITS
        jb      .next_limb
        RETURN
END_ROUTINE

; recombine_step: seals m as rr_work.sealed_result
;
; Register     Entry   Exit
; eax          -       RR_MORE
; all others   -       dirty
ROUTINE LOCAL(recombine_step)
        call    LOCAL(fetch_prime)

        ; (mp + mq * (p - 1)) / R needs no sign, and no care for whether q is the larger.
        call    LOCAL(fetch_mq)
        EACH_REGISTER vmovdqa64 A_r, B_r
        mov     edx, SLOT_RESIDUE
        mov     ecx, STEPS_PER_PRIME
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 SUM_r, B_r
        EACH_REGISTER vmovdqa64 B_r, M_r
        vpbroadcastq T0, [ifma_one]
        vpxorq  B0{LOWEST_LANE}, B0, T0
        call    LOCAL(multiply_add)
        FETCH_SECRET SECRET_QINV
        call    LOCAL(multiply)
        call    LOCAL(times_r_squared)
        call    LOCAL(reduce_fully)                     ; h

        call    LOCAL(fetch_mq)
        EACH_REGISTER vmovdqa64 N_r, B_r
        FETCH_SECRET SECRET_Q
        EACH_REGISTER vmovdqa64 SUM_r, N_r
        call    LOCAL(multiply_to_bytes)

%assign strip 0
%rep RESULT_STRIPS
        vextracti64x4 ymm8, RESULT%[strip], 0
        vextracti64x4 ymm9, RESULT%[strip], 1
        mov     edx, STRIP_BYTES * strip
        SEAL_RESULT_STRIP ymm8, ymm9
  %assign strip strip + 1
%endrep
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

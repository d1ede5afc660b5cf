; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that joins the residues: m = mq + q * h, where h = (mp - mq) * qinv mod p.
;
; That h is 0 exactly when m is below q, so the formula is never applied to m itself. Each share of the
; residues gives a random number mod n, and m is the difference of the two.
;
; With WAYS = 2 only the lower lanes matter; what the upper ones compute cannot reach them.

%assign STEPS_PER_PRIME 1 + POWER_STEPS
%assign RESULT_STRIPS 2 * PRIME_STRIPS

%assign SLOT_Q_INVERSE SLOT_SCRATCH     ; times R^2
%assign SLOT_H SLOT_SCRATCH + 1         ; two
%assign SLOT_SUBTRAHEND SLOT_SCRATCH + 3 ; two, of REGS strips each

%define share           r8d             ; 0 or 1

; Once h is known, the result's bytes gather where M and N were.
NAME_REGISTERS RESULT, 21, 8

; fetch_mq: B = `share` of m mod q, in p's lanes
;
; Register   Entry   Exit
; B          -       the residue
; rcx, rdx   -       dirty
ROUTINE LOCAL(fetch_mq)
        mov     edx, SLOT_RESIDUE + 2 * (2 - WAYS)
        add     edx, share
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

; seal_h: seals `share`'s h, fully reduced
;
; Requires   M set up for p, and SLOT_Q_INVERSE
;
; Register         Entry   Exit
; A, B, rcx, rdx   -       dirty
ROUTINE LOCAL(seal_h)
        ; (mp + mq * (p - 1)) / R needs no sign, and no care for whether q is the larger.
        call    LOCAL(fetch_mq)
        EACH_REGISTER vmovdqa64 A_r, B_r
        mov     edx, SLOT_RESIDUE
        add     edx, share
        mov     ecx, STEPS_PER_PRIME
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 SUM_r, B_r
        EACH_REGISTER vmovdqa64 B_r, M_r
        vpbroadcastq T0, [ifma_one]
        vpxorq  B0{LOWEST_LANE}, B0, T0
        call    LOCAL(multiply_add)
        mov     edx, SLOT_Q_INVERSE
        call    LOCAL(multiply_by_slot)
        call    LOCAL(reduce_fully)
        mov     edx, SLOT_H
        add     edx, share
        jmp     LOCAL(seal)
END_ROUTINE

; join_share: RESULT0... = `share`'s mq + q * h
;
; Register      Entry   Exit
; A             q       unchanged
; RESULT        -       the bytes, in place of M and N
; B, rcx, rdx   -       dirty
ROUTINE LOCAL(join_share)
        call    LOCAL(fetch_mq)
        EACH_REGISTER vmovdqa64 N_r, B_r
        mov     edx, SLOT_H
        add     edx, share
        mov     ecx, this_step
        call    LOCAL(unseal)
        EACH_REGISTER vmovdqa64 SUM_r, N_r
        jmp     LOCAL(multiply_to_bytes)
END_ROUTINE

; seal_subtrahend: SLOT_SUBTRAHEND = RESULT
;
; Register      Entry   Exit
; B, rcx, rdx   -       dirty
ROUTINE LOCAL(seal_subtrahend)
        EACH_REGISTER vmovdqa64 B_r, A_r
%assign strip 0
%rep RESULT_STRIPS
  %assign register strip % REGS
        vmovdqa64 A%[register], RESULT%[strip]
  %if register == REGS - 1 || strip == RESULT_STRIPS - 1
        mov     edx, SLOT_SUBTRAHEND + strip / REGS
        call    LOCAL(seal)
  %endif
  %assign strip strip + 1
%endrep
        EACH_REGISTER vmovdqa64 A_r, B_r
        RETURN
END_ROUTINE

%ifnmacro SUBTRACT_STRIP
; SUBTRACT_STRIP: subtracts 512 bits, with the borrow in k7. Leaves T0, k5 and k6 dirty.
%macro SUBTRACT_STRIP 2
%define %%minuend       %1              ; inout  zmm
%define %%subtrahend    %2              ; in     zmm
        vpcmpuq k5, %%minuend, %%subtrahend, CMP_LT     ; a lane that borrows carries in this sum,
        vpcmpuq k6, %%minuend, %%subtrahend, CMP_LE     ; and an equal one passes a carry on
        vpsubq  %%minuend, %%minuend, %%subtrahend
        kaddw   k7, k7, k5
        kaddw   k7, k7, k6
        kxorw   k5, k5, k6
        kxorw   k5, k5, k7                              ; the lanes that are borrowed from
        vpbroadcastq T0, [ifma_one]
        vpsubq  %%minuend{k5}, %%minuend, T0
        kshiftrw k7, k7, 8
%endmacro
%endif

; subtract_wide: RESULT = itself - SLOT_SUBTRAHEND mod n
;
; Requires   both below n
;
; Register          Entry   Exit
; B, rcx, rdx, k7   -       dirty
ROUTINE LOCAL(subtract_wide)
        kxorw   k7, k7, k7
%assign strip 0
%rep RESULT_STRIPS
  %assign register strip % REGS
  %if register == 0
        mov     edx, SLOT_SUBTRAHEND + strip / REGS
        mov     ecx, this_step
        call    LOCAL(unseal)
  %endif
        SUBTRACT_STRIP RESULT%[strip], B%[register]
  %assign strip strip + 1
%endrep

        ; After a borrow, subtracting ~n and that borrow adds n. Otherwise T3 masks ~n to zero.
        mov     eax, 0xff
        kmovw   k4, eax
        kaddw   k4, k4, k7
        CLEAR   T0
        vpternlogq T3, T0, T0, 0xff
        vmovdqa64 T3{k4}, T0
%assign strip 0
%rep RESULT_STRIPS
        RECALL_ZMM T1, rr_work.key + rr_rsa_key.n + STRIP_BYTES * strip, T2
        vpternlogq T1, T3, T3, ~TERN_X & TERN_Y
        SUBTRACT_STRIP RESULT%[strip], T1
  %assign strip strip + 1
%endrep
%undef register
        RETURN
END_ROUTINE

; recombine_step: seals m as rr_work.sealed_result
;
; Register     Entry   Exit
; eax          -       RR_MORE
; all others   -       dirty
ROUTINE LOCAL(recombine_step)
        call    LOCAL(fetch_prime)
        FETCH_SECRET SECRET_QINV
        EACH_REGISTER vmovdqa64 A_r, B_r
        call    LOCAL(times_r_squared)
        mov     edx, SLOT_Q_INVERSE
        call    LOCAL(seal)
        xor     share, share
        call    LOCAL(seal_h)
        inc     share
        call    LOCAL(seal_h)

        FETCH_SECRET SECRET_Q
        EACH_REGISTER vmovdqa64 A_r, B_r
        call    LOCAL(join_share)
        call    LOCAL(seal_subtrahend)
        xor     share, share
        call    LOCAL(join_share)
        call    LOCAL(subtract_wide)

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

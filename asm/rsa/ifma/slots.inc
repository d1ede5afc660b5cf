; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Numbers sealed in rr_work.slots. After a slot's ciphertext comes one more vector, the XOR of the
; others, so that a flipped bit shows.

%ifndef SLOT_PRIME
%assign SLOT_PRIME TABLE_ENTRIES        ; the window table comes first
%assign SLOT_EXPONENT SLOT_PRIME + 1
%assign SLOT_UNBLINDER SLOT_EXPONENT + 1 ; two shares
%assign SLOT_POWER SLOT_UNBLINDER + 2   ; two, used by turns, so that no step overwrites its input
%assign SLOT_RESIDUE SLOT_POWER + 2     ; four: two shares of m mod p, and two of m mod q
%assign SLOT_FACTOR SLOT_RESIDUE + 4    ; two: r, for p and for q
%assign SLOT_FACTOR_TO_E SLOT_FACTOR + 2 ; two, likewise
; The rest carry nothing from one step to the next.
%assign SLOT_BASE SLOT_FACTOR_TO_E + 2  ; three: what is being raised to e, its square and its cube
%assign SLOT_SCRATCH SLOT_BASE + 3      ; five, which each step names for itself
; From here on none is written. Their keystream is r, and then multiply_wide's masks.
%assign SLOT_BLINDING SLOT_SCRATCH + 5

; POWER_SLOT: edx = the power slot that a step writes
%macro POWER_SLOT 1
%define %%step          %1              ; in     32-bit GPR
        mov     edx, %%step
        and     edx, 1
        add     edx, SLOT_POWER
%endmacro

; PRIMES_SLOT: edx = the slot of `prime` in a pair
%macro PRIMES_SLOT 1
%define %%pair          %1              ; in     a SLOT_ constant
        mov     edx, %%pair
        add     edx, prime
%endmacro
%endif

%if SLOT_BLINDING * SLOT_BYTES > rr_work_size - rr_work.slots
  %error "the slots do not fit"
%endif

; keystream: a slot's keystream
;
; Register   Entry                     Exit
; edx        the slot                  unchanged
; ecx        the step that writes it   unchanged
; SUM        -                         the keystream
; rax        -                         the slot's address
ROUTINE LOCAL(keystream)
        mov     eax, ecx
        shl     rax, 32
        or      rax, rdx
        vpbroadcastq T0, rax
        imul    eax, edx, SLOT_BYTES
        lea     rax, [work + rr_work.slots + rax]
        NUMBER_KEYSTREAM
        RETURN
END_ROUTINE

; seal: writes A to a slot, as this step's
;
; Register   Entry        Exit
; A          the number   unchanged
; edx        the slot     unchanged
; ecx        -            this_step
ROUTINE LOCAL(seal)
        mov     ecx, this_step
        call    LOCAL(keystream)
        EACH_REGISTER vpxorq SUM_r, SUM_r, A_r
        jmp     LOCAL(store_slot)
END_ROUTINE

; store_slot: stores ciphertext, and its checksum
;
; Register   Entry                Exit
; SUM        the ciphertext       unchanged
; rax        the slot's address   unchanged
ROUTINE LOCAL(store_slot)
        EACH_REGISTER vmovdqa64 [rax + VECTOR_BYTES * r], SUM_r
        CLEAR   T0
        EACH_REGISTER vpxorq T0, T0, SUM_r
        vmovdqa64 [rax + NUMBER_BYTES], T0
        RETURN
END_ROUTINE

; unseal: reads a slot, and checks the very ciphertext that it decrypts
;
; Register   Entry                    Exit
; edx        the slot                 unchanged
; ecx        the step that wrote it   unchanged
; B          -                        the number
ROUTINE LOCAL(unseal)
        call    LOCAL(keystream)
        EACH_REGISTER vmovdqa64 B_r, [rax + VECTOR_BYTES * r]
        vmovdqa64 T0, [rax + NUMBER_BYTES]
        EACH_REGISTER vpxorq T0, T0, B_r
        FAIL_UNLESS_ZERO T0
        EACH_REGISTER vpxorq B_r, B_r, SUM_r
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Numbers sealed in rr_work.slots. After a slot's ciphertext comes one more vector, the XOR of the
; others, so that a flipped bit shows.

%ifndef SLOT_PRIME
%assign SLOT_PRIME TABLE_ENTRIES        ; the window table comes first
%assign SLOT_EXPONENT SLOT_PRIME + 1
%assign SLOT_UNBLINDER SLOT_EXPONENT + 1
%assign SLOT_POWER SLOT_UNBLINDER + 1   ; two, used by turns, so that no step overwrites its input
%assign SLOT_RESIDUE SLOT_POWER + 2     ; two: m mod p and m mod q
; The rest carry nothing from one step to the next.
%assign SLOT_INPUT SLOT_RESIDUE + 2
%assign SLOT_RESULT SLOT_INPUT + 1
%assign SLOT_BASE SLOT_RESULT + 1       ; three: what is being raised to e, its square and its cube
%assign SLOT_BLINDING SLOT_BASE + 3     ; never written: its keystream is the blinding value

; POWER_SLOT: edx = the power slot that a step writes
%macro POWER_SLOT 1
%define %%step          %1              ; in     32-bit GPR
        mov     edx, %%step
        and     edx, 1
        add     edx, SLOT_POWER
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

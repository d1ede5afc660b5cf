; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Sealed slots: where numbers wait while they are not in registers.
;
; Every strip is sealed under a counter never used before, and stored beside that counter, which is
; public. A slot is one strip for each 512 bits of the size class.

struc sealed
.ciphertext             resb STRIP_BYTES
.counter                resb BLOCK_BYTES
.checksum               resb BLOCK_BYTES        ; makes the XOR of all six blocks zero
endstruc

SLOT_BYTES              equ 4 * sealed_size
WINDOW_BITS             equ 5
TABLE_ENTRIES           equ 1 << WINDOW_BITS

; Offsets from `work`. No step writes a slot that it reads from an earlier step.
struc slot, rr_work.slots
.prime                  resb SLOT_BYTES
.r_squared              resb SLOT_BYTES
.exponent               resb SLOT_BYTES
.residue                resb SLOT_BYTES * 2     ; base^(dp - 1) and base^(dq - 1)
; These are in Montgomery form.
.factor                 resb SLOT_BYTES * 2     ; r, for p and for q
.factor_to_e            resb SLOT_BYTES * 2     ; r^e, likewise
.unblinder              resb SLOT_BYTES * 4     ; two shares for p, and two for q
.power                  resb SLOT_BYTES * 2     ; steps write these by turns
.table                  resb SLOT_BYTES * TABLE_ENTRIES
.table_sums             resb SLOT_BYTES         ; see sum_table
; The rest never carry anything from one step to the next.
.other_prime            resb SLOT_BYTES
.q_inverse              resb SLOT_BYTES
.wide                   resb SLOT_BYTES * 2     ; a number as long as n
.first                  resb SLOT_BYTES
.second                 resb SLOT_BYTES
.accumulator            resb SLOT_BYTES         ; for primes that are not resident
.entry                  resb SLOT_BYTES         ; likewise
.end:
endstruc

; These lie over slots that are not in use at the time.
slot.base               equ slot.residue + SLOT_BYTES   ; the blinded input, or the check's blinded m
slot.blinded_result     equ slot.table                  ; the latter, out of Montgomery form
slot.waiting_share      equ slot.table                  ; these three serve the recombination
slot.subtrahend         equ slot.table + SLOT_BYTES
slot.n                  equ slot.table + SLOT_BYTES * 3
slot.planted_spill      equ slot.table_sums + 32        ; between two sums

; Public variables, for RECALL and REMEMBER. Offsets from `work`.
struc var, rr_work.engine_variables
.counter                resb BLOCK_BYTES        ; the last one used
.outer_counter          resb BLOCK_BYTES        ; ... before a table's entry began its own series
.modulus                resq 1                  ; its slot
.factor                 resq 1                  ; the slot that multiply_by_chosen takes
.shares                 resq 1                  ; the slots that multiply_wide writes
.span                   resq 1                  ; how many bytes of a slot this size class uses
.prime                  resd 1                  ; 0 for p, 1 for q
.part                   resd 1                  ; which of its phase's steps this is
.position               resd 1                  ; the entry, window or bit being worked on
.stop                   resd 1                  ; where this step stops
.squarings              resd 1
.noted                  resd 1                  ; which bits of the exponent are in NOTE_TOP
.strip                  resd 1                  ; add_product's, as an offset in a slot
.table_step             resd 1                  ; the step that built it; alone outlives its step
.end:
endstruc

%if slot.end > rr_work_size || var.end > rr_work.prime_bytes
  %error "the slots or the variables do not fit"
%endif

; A strip on its way to a slot. These registers are the resident accumulator's too.
%assign OUTGOING        7

CONSTANTS
next_serial:            dd 0, 1, 0, 0
                        align 32, db 0
number_one:             dq 1
                        times 31 dq 0

; begin_sealing: sets var.counter and var.span for this step
;
; Register    Entry   Exit
; rcx, xmm0   -       public
ROUTINE begin_sealing
        RECALL  ecx, rr_work.step
        vmovd   xmm0, ecx
        vpslldq xmm0, xmm0, counter.step
        REMEMBER_VECTOR var.counter, xmm0
        RECALL  ecx, rr_work.prime_bytes
        imul    ecx, sealed_size
        shr     ecx, 6
        REMEMBER var.span, rcx
        RETURN
END_ROUTINE

; VERIFY_CHECKSUM: fails the step unless a sealed strip's three thirds add up to zero.
%macro VERIFY_CHECKSUM 4
%define %%two_thirds    %1              ; in     ymm; the XOR of two of them
%define %%third         %2              ; in     memory
%define %%sum           %3              ; dirty  ymm, public
%define %%upper         %4              ; dirty  xmm, public
        vpxor   %%sum, %%two_thirds, %%third
        vextracti128 %%upper, %%sum, 1
        vpxor   %%upper, %%upper, XMM(%3)
        vptest  %%upper, %%upper
        jnz     step_failed
%endmacro

; verify_strip: fails the step unless a strip is as it was sealed
;
; Register   Entry              Exit
; rax        the sealed strip   unchanged
; ymm2       -                  the XOR of its ciphertext's halves
; ymm3-4     -                  public
ROUTINE verify_strip
        vmovdqu ymm2, [rax]
        vpxor   ymm2, ymm2, [rax + 32]
        VERIFY_CHECKSUM ymm2, [rax + sealed.counter], ymm3, xmm4
        RETURN
END_ROUTINE

; unseal_strip: verifies a strip and decrypts it
;
; Nothing outlasts the keystream in a register, so it verifies twice: with the very counter that it
; encrypts, and with the very ciphertext that it decrypts.
;
; Register   Entry              Exit
; rax        the sealed strip   unchanged
; ymm0-1     -                  the plaintext, secret
; ymm2-6     -                  dirty
ROUTINE unseal_strip
        vmovdqu ymm0, [rax + sealed.counter]
        vpxor   ymm2, ymm0, [rax]
        VERIFY_CHECKSUM ymm2, [rax + 32], ymm3, xmm4
        KEYSTREAM
        vmovdqu ymm2, [rax]
        vmovdqu ymm3, [rax + 32]
        vpxor   ymm0, ymm0, ymm2
        vpxor   ymm1, ymm1, ymm3
        vpxor   ymm2, ymm2, ymm3
        VERIFY_CHECKSUM ymm2, [rax + sealed.counter], ymm3, xmm4
        RETURN
END_ROUTINE

; UNSEAL: unseal_strip, which leaves the plaintext in ymm0-1. Uses rax and ymm2-6.
%macro UNSEAL 1
%define %%sealed        %1              ; in     memory
        lea     rax, %%sealed
        call    unseal_strip
%endmacro

; fresh_keystream: advances var.counter, and makes its keystream
;
; Register   Entry   Exit
; ymm0-1     -       the keystream, secret
; ymm2-6     -       dirty
ROUTINE fresh_keystream
        RECALL_VECTOR xmm0, var.counter, xmm1
        vpaddd  xmm0, xmm0, [next_serial]
        REMEMBER_VECTOR var.counter, xmm0
        jmp     keystream
END_ROUTINE

; store_strip: stores what var.counter has sealed
;
; Register   Entry            Exit
; rdi        where            the next strip's place
; ymm0-1     the ciphertext   public
; xmm2-3     -                public
ROUTINE store_strip
        vmovdqa [rdi], ymm0
        vmovdqa [rdi + 32], ymm1
        RECALL_VECTOR xmm2, var.counter, xmm3
        vmovdqa [rdi + sealed.counter], xmm2
        vpxor   ymm0, ymm0, ymm1
        vextracti128 xmm1, ymm0, 1
        vpxor   xmm0, xmm0, xmm2
        vpxor   xmm0, xmm0, xmm1
        vmovdqa [rdi + sealed.checksum], xmm0
        add     rdi, sealed_size
        RETURN
END_ROUTINE

; SEAL: seals a strip at rdi, and advances rdi to the next. Leaves ymm0-6 dirty.
%macro SEAL 1
%assign %%strip         %1              ; in     secret
%if %%strip < 7
  %error "SEAL: the keystream needs ymm0-6"
%endif
        NAME_STRIP plaintext, %%strip
        call    fresh_keystream
        vpxor   ymm0, ymm0, plaintext0
        vpxor   ymm1, ymm1, plaintext1
        call    store_strip
%endmacro

; SLOT_FILLER: defines a routine that fills a slot, a strip at a time
;
; Register   Entry        Exit
; rdi        the slot     just past it
; rdx        the source   just past what was read
; ymm0-8     -            dirty
; rax, rcx   -            public
%macro SLOT_FILLER 2
%define %%next_from     %2              ; a macro that sets ymm0-1 from rdx, and advances rdx
ROUTINE %1
        RECALL  rcx, var.span
        add     rcx, rdi
.next_strip:
        %%next_from
        MOVE_STRIP OUTGOING, 0
        SEAL    OUTGOING
        cmp     rdi, rcx
        jb      .next_strip
        RETURN
END_ROUTINE
%endmacro

%macro NEXT_FROM_KEYSTREAM 0
        call    fresh_keystream
%endmacro

%macro NEXT_FROM_KEY 0
        call    unseal_key_strip
        add     edx, STRIP_BYTES
%endmacro

%macro NEXT_FROM_RESULT 0
        call    unseal_result_strip
        add     edx, STRIP_BYTES
%endmacro

%macro NEXT_FROM_INPUT 0
        RECALL_VECTOR ymm0, rr_work.input + rdx, ymm2
        RECALL_VECTOR ymm1, rr_work.input + rdx + 32, ymm2
        add     edx, STRIP_BYTES
%endmacro

%macro NEXT_FROM_PUBLIC 0
        vmovdqu ymm0, [rdx]
        vmovdqu ymm1, [rdx + 32]
        add     rdx, STRIP_BYTES
%endmacro

%macro NEXT_FROM_SLOT 0
        UNSEAL  [rdx]
        add     rdx, sealed_size
%endmacro

SLOT_FILLER fill_at_random, NEXT_FROM_KEYSTREAM
SLOT_FILLER fill_from_key, NEXT_FROM_KEY        ; edx: an offset in the key's ciphertext
SLOT_FILLER fill_from_result, NEXT_FROM_RESULT  ; edx: an offset in the sealed result
SLOT_FILLER fill_from_input, NEXT_FROM_INPUT    ; edx: an offset in the input
SLOT_FILLER fill_from_public, NEXT_FROM_PUBLIC  ; rdx: the address of a constant
SLOT_FILLER fill_from_slot, NEXT_FROM_SLOT      ; rdx: another slot

; IMPORT: fills a slot with a secret of the key, or with the next one if var.prime is q. Requires
; file_key, which set_modulus overwrites. Leaves registers as SLOT_FILLER says.
%macro IMPORT 2
%define %%slot          %1              ; out    its offset from `work`
%define %%secret        %2              ; in     a SECRET_ constant
        RECALL  eax, var.prime
        add     eax, %%secret
        SECRET_OFFSET edx, eax
        lea     rdi, [work + %%slot]
        call    fill_from_key
%endmacro

; fill_one: slot.first = 1
;
; Register             Entry   Exit
; ymm0-8               -       dirty
; rax, rcx, rdx, rdi   -       public
ROUTINE fill_one
        lea     rdi, [work + slot.first]
        lea     rdx, [number_one]
        jmp     fill_from_public
END_ROUTINE

; POWER_SLOT: finds one of the two power slots. Uses rax.
%macro POWER_SLOT 2
%define %%address       %1              ; out    GPR
%define %%which         %2              ; in     "written" by this step, or "read" from the last
        RECALL  eax, var.part
%ifidn %%which, read
        not     eax
%endif
        and     eax, 1
        imul    eax, SLOT_BYTES
        lea     %%address, [work + slot.power + rax]
%endmacro

; PRIMES_SLOT: finds var.prime's slot in a pair. Uses rax.
%macro PRIMES_SLOT 2-3 1
%define %%address       %1              ; out    GPR
%define %%pair          %2              ; in     its offset from `work`
%assign %%slots         %3              ; how many each prime has
        RECALL  eax, var.prime
        imul    eax, %%slots * SLOT_BYTES
        lea     %%address, [work + %%pair + rax]
%endmacro

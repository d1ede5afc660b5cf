; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Sealed slots: where numbers wait while they are not in registers.
;
; Every strip is sealed under a counter never used before, and stored beside that counter, which is
; public. A slot is one strip for each 512 bits of the size class.

struc sealed
.ciphertext             resb STRIP_BYTES
.counter                resb BLOCK_BYTES
                        alignb 32
endstruc

SLOT_BYTES              equ 4 * sealed_size
WINDOW_BITS             equ 5
TABLE_ENTRIES           equ 1 << WINDOW_BITS

; Offsets from `work`. No step writes a slot that it reads from an earlier step.
struc slot, rr_work.slots
.prime                  resb SLOT_BYTES
.r_squared              resb SLOT_BYTES
.exponent               resb SLOT_BYTES
.base                   resb SLOT_BYTES         ; the check's m, in Montgomery form
.power                  resb SLOT_BYTES * 2     ; steps write these by turns
.residue                resb SLOT_BYTES * 2     ; c^dp mod p and c^dq mod q, in Montgomery form
.table                  resb SLOT_BYTES * TABLE_ENTRIES
; The rest never carry anything from one step to the next.
.other_prime            resb SLOT_BYTES
.q_inverse              resb SLOT_BYTES
.one                    resb SLOT_BYTES
.wide                   resb SLOT_BYTES * 2     ; a number as long as n
.first                  resb SLOT_BYTES
.second                 resb SLOT_BYTES
.accumulator            resb SLOT_BYTES         ; for primes that are not resident
.entry                  resb SLOT_BYTES         ; likewise
.planted_spill          resb SLOT_BYTES
endstruc

; Public variables, valid within a step. Offsets from `work`.
struc var, rr_work.engine_variables
.counter                resb BLOCK_BYTES        ; the last one used
.modulus                resq 1                  ; its slot
.span                   resq 1                  ; how many bytes of a slot this size class uses
.prime                  resd 1                  ; 0 for p, 1 for q
.part                   resd 1                  ; which of this prime's steps this is
.position               resd 1                  ; the entry, window or bit being worked on
.stop                   resd 1                  ; where this step stops
.squarings              resd 1
.window_bit             resd 1
.window_strip           resd 1
endstruc

; A strip on its way to a slot. These registers are the resident accumulator's too.
%assign OUTGOING        7

CONSTANTS
next_serial:            dd 0, 1, 0, 0
number_one:             dq 1
                        times 31 dq 0

; begin_sealing: sets var.counter and var.span for this step. Uses rcx and xmm0.
ROUTINE begin_sealing
        vmovd   xmm0, [work + rr_work.step]
        vpslldq xmm0, xmm0, counter.step
        vmovdqu [work + var.counter], xmm0
        imul    ecx, [work + rr_work.prime_bytes], sealed_size
        shr     ecx, 6
        mov     [work + var.span], rcx
        RETURN
END_ROUTINE

; unseal_strip: ymm0-1 = the strip sealed at rax. Leaves ymm2-6 dirty; touches no GPR.
ROUTINE unseal_strip
        vmovdqa xmm0, [rax + sealed.counter]
        KEYSTREAM
        vpxor   ymm0, ymm0, [rax]
        vpxor   ymm1, ymm1, [rax + 32]
        RETURN
END_ROUTINE

; UNSEAL address: ymm0-1 = the strip sealed there. Uses rax.
%macro UNSEAL 1
        lea     rax, %1
        call    unseal_strip
%endmacro

; fresh_keystream: takes the next counter for the strip at rdi; ymm0-1 = its keystream
ROUTINE fresh_keystream
        vmovdqu xmm0, [work + var.counter]
        vpaddd  xmm0, xmm0, [next_serial]
        vmovdqu [work + var.counter], xmm0
        vmovdqa [rdi + sealed.counter], xmm0
        jmp     keystream
END_ROUTINE

; SEAL strip: seals it at rdi, and advances rdi to the next. Leaves ymm0-6 dirty.
%macro SEAL 1
%if %1 < 7
  %error "SEAL: the keystream needs ymm0-6"
%endif
        NAME_STRIP plaintext, %1
        call    fresh_keystream
        vpxor   ymm0, ymm0, plaintext0
        vpxor   ymm1, ymm1, plaintext1
        vmovdqa [rdi], ymm0
        vmovdqa [rdi + 32], ymm1
        add     rdi, sealed_size
%endmacro

; SLOT_FILLER name, macro: a routine that fills the slot at rdi, and leaves rdi and rdx just past
; what it wrote and read. The macro sets ymm0-1 from rdx and advances rdx. Leaves ymm0-8 dirty, and
; public values in rax and rcx.
%macro SLOT_FILLER 2
ROUTINE %1
        mov     rcx, [work + var.span]
        add     rcx, rdi
.next_strip:
        %2
        MOVE_STRIP OUTGOING, 0
        SEAL    OUTGOING
        cmp     rdi, rcx
        jb      .next_strip
        RETURN
END_ROUTINE
%endmacro

%macro NEXT_FROM_KEY 0
        call    unseal_key_strip
        add     edx, STRIP_BYTES
%endmacro

%macro NEXT_FROM_RESULT 0
        call    unseal_result_strip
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

SLOT_FILLER fill_from_key, NEXT_FROM_KEY        ; edx: an offset in the key's ciphertext
SLOT_FILLER fill_from_result, NEXT_FROM_RESULT  ; edx: an offset in the sealed result
SLOT_FILLER fill_from_public, NEXT_FROM_PUBLIC  ; rdx: the address of a public number
SLOT_FILLER fill_from_slot, NEXT_FROM_SLOT      ; rdx: another slot

; IMPORT slot, secret: fills the slot with that SECRET_ of the key, or the next one if var.prime is q.
; Requires file_key, which set_modulus overwrites.
%macro IMPORT 2
        mov     eax, [work + var.prime]
        add     eax, %2
        SECRET_OFFSET edx, eax
        lea     rdi, [work + %1]
        call    fill_from_key
%endmacro

; fill_one: slot.one = 1
ROUTINE fill_one
        lea     rdi, [work + slot.one]
        lea     rdx, [number_one]
        jmp     fill_from_public
END_ROUTINE

; fill_wide_from_input: slot.wide = the caller's input
ROUTINE fill_wide_from_input
        lea     rdi, [work + slot.wide]
        lea     rdx, [work + rr_work.input]
        call    fill_from_public
        jmp     fill_from_public
END_ROUTINE

; POWER_SLOT gpr, written|read: the power slot that this step writes, or that the last one wrote.
%macro POWER_SLOT 2
        mov     eax, [work + var.part]
%ifidn %2, read
        not     eax
%endif
        and     eax, 1
        imul    eax, SLOT_BYTES
        lea     %1, [work + slot.power + rax]
%endmacro

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The two passes over the message: SHA-512(prefix, M) for the nonce, and SHA-512(R, A, M) for the
; challenge. Each takes the same number of steps, and each step does its part once for each copy.
;
; If the passes read different messages, two signatures share a nonce and give the key away. So the
; message is loaded 16 bytes at a time, and each load feeds both the hash and a keyed checksum.

%use ifunc

%define message_size    rr_work.input + rr_ed25519_input.size
%define position        rbp             ; in the hash's input
%define head_bytes      xmm14           ; how much of that input comes before the message

NONCE_HEAD_BYTES        equ 32
CHALLENGE_HEAD_BYTES    equ 64
PADDING_BYTES           equ 17          ; at the least

; COUNT_PASS_STEPS: register = the number of steps in a pass.
%macro COUNT_PASS_STEPS 1
%define %%register      %1              ; out    64-bit GPR
        RECALL  %%register, message_size
        add     %%register, CHALLENGE_HEAD_BYTES + PADDING_BYTES + ED25519_STEP_BYTES - 1
        shr     %%register, ilog2e(ED25519_STEP_BYTES)
%endmacro

; absorb_message: hashes from `position` to the end of the padding or of the step's share
;
; Ensures    once the hash is complete, the checksum covers the message's size too
;
; Register                   Entry                              Exit
; r8-r15                     the state, secret                  the next state
; xmm0-7                     the head, if position is its end   dirty
; checksum                   secret                             the next checksum
; checksum_key, head_bytes   secret; public                     unchanged
; position                   public                             public
; xmm8-10, xmm13, mm0-7      -                                  dirty
; rax, rcx, rdx, rsi, rdi    -                                  dirty
%define piece           xmm8
%define newest_words    xmm7
%define offset          rax             ; in the message
%define size            rcx
ROUTINE absorb_message
        vmovd   esi, head_bytes
        RECALL  size, message_size
        lea     rax, [size + rsi + PADDING_BYTES]
        cmp     position, rax
        jb      .next_piece
        RETURN

.next_piece:
%assign older 0
%rep 7
  %assign newer older + 1
        vmovdqa xmm%[older], xmm%[newer]
  %assign older newer
%endrep
        mov     offset, position
        sub     offset, rsi
        add     position, BLOCK_BYTES
        lea     rdx, [offset + BLOCK_BYTES]
        cmp     rdx, size
        ja      .past_whole_pieces
        RECALL  rdx, rr_work.input + rr_ed25519_input.address
        vmovdqu piece, [rdx + offset]
.use_piece:
        vpshufb newest_words, piece, [big_endian_words]
.add_to_checksum:
        GHASH_BLOCK checksum, piece, checksum_key, xmm9, xmm10, xmm13
        test    position, SHA512_BLOCK_BYTES - 1
        jnz     .next_piece

        call    sha512_compress
        test    position, ED25519_STEP_BYTES - 1
        jnz     absorb_message
        RETURN

.past_whole_pieces:
        cmp     offset, size
        ja      .padding
        RECALL_VECTOR piece, rr_work.input + rr_ed25519_input.tail, xmm9
        jmp     .use_piece
.padding:
        vpxor   newest_words, newest_words, newest_words
        test    position, SHA512_BLOCK_BYTES - 1
        jnz     .next_piece
        lea     rax, [size + rsi]
        shl     rax, 3
        vpinsrq newest_words, newest_words, rax, 1
        vmovq   piece, size
        jmp     .add_to_checksum
END_ROUTINE
%undef piece
%undef newest_words
%undef offset
%undef size

; NONCE_HEAD: puts the secret prefix at the end of xmm0-7.
%macro NONCE_HEAD 1                     ; the copy
        xor     edx, edx
        call    unseal_key_strip
        LINE_TO_WORDS ymm6, ymm7, ymm1
%endmacro

; CHALLENGE_HEAD: puts R and A there. A is the authenticated key's.
%macro CHALLENGE_HEAD 1                 ; the copy
        mov     edx, POINT_SLOT(%1)
        call    unseal_value
        LINE_TO_WORDS ymm4, ymm5, ymm0
        RECALL_VECTOR ymm0, rr_work.key + rr_key_size, ymm1
        LINE_TO_WORDS ymm6, ymm7, ymm0
%endmacro

; LOCATE_STEP: works out the step's place in its pass. Each copy does so for itself.
;
; Register   Entry   Exit
; eax        -       how many steps of the pass come before this one
; edx        -       the offset of the slot that this one writes, or with `read` that it reads
; rcx        -       public
%macro LOCATE_STEP 3
%define %%passes_before %1
%define %%slot          %2              ; the hash's, at turn 0
%define %%use           %3              ; `read` or `write`
        COUNT_PASS_STEPS rcx
        RECALL  eax, rr_work.step
        test    eax, eax
        jz      %%located               ; see sign_at_once
        dec     eax
%if %%passes_before
        sub     eax, ecx
        dec     eax                     ; the step that makes R
%endif
%%located:
        sub     ecx, eax
        jbe     step_failed
%ifidn %%use, write
        dec     ecx
%endif
        and     ecx, 1
        imul    edx, ecx, rr_ed25519_slot_size
        add     edx, %%slot
%endmacro

; HASH_ONE_COPY: one copy's share of a step of a pass. Leaves all but `work` dirty.
%macro HASH_ONE_COPY 3
%define %%passes_before %2
%define %%copy          %3              ; %1 is NONCE or CHALLENGE
        call    derive_checksum_key
        LOCATE_STEP %%passes_before, %1_SLOT(%%copy, 0), read
        imul    ebp, eax, ED25519_STEP_BYTES
        test    eax, eax
        jnz     %%resume
        %1_HEAD %%copy
        FOR_STATE START_WORD
        vmovdqa checksum, checksum_key  ; not zero, which zeros would leave as it is
        mov     ebp, %1_HEAD_BYTES
        jmp     %%absorb
%%resume:
        call    unseal_checksum
        vmovdqa checksum, xmm0
        call    unseal_value
        SHA512_RESUME
%%absorb:
        mov     eax, %1_HEAD_BYTES
        vmovd   head_bytes, eax
        call    absorb_message
        call    sha512_digest
        LOCATE_STEP %%passes_before, %1_SLOT(%%copy, 0), write
        call    seal_slot
%endmacro

%macro HASH_STEP 2
        HASH_ONE_COPY %1, %2, 0
        DERIVE_KEYS_AGAIN
        HASH_ONE_COPY %1, %2, 1
        call    verify_constants
        mov     eax, RR_MORE
        RETURN
%endmacro

ROUTINE nonce_step
        REQUIRE_PASSED PASSED_TAG
        HASH_STEP NONCE, 0
END_ROUTINE

ROUTINE challenge_step
        REQUIRE_PASSED PASSED_TAG | PASSED_POINT
        HASH_STEP CHALLENGE, 1
END_ROUTINE

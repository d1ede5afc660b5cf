; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What every curve does to generate a key: the first step, and the last.
;
; rr_work.input holds the new key's header, without a salt. The steps publish the sealed key in
; rr_work.output, part by part. The secret comes from the master key and the salt, so each step and
; each copy derives it afresh.

NEW_PUBLIC_HALF         equ rr_key_size
NEW_SECRETS             equ KEY_PUBLIC_BYTES(NUMBER_BYTES)
NEW_TAG                 equ NEW_SECRETS + KEY_SECRET_BYTES(NUMBER_BYTES)

; COPY_WITH_TWIN: copies a public block of rr_work, and its twin apart from it. No tag covers a new
; header yet, so a flip in a register that fed both would go unnoticed. Uses xmm0.
%macro COPY_WITH_TWIN 2-3
%define %%to            %1
%define %%from          %2              ; %3 is a mask to apply, if any
%assign %%twin 0
%rep 2
        vmovdqu xmm0, [work + %%from + %%twin]
  %if %0 == 3
        vpand   xmm0, xmm0, %3
  %endif
        vmovdqu [work + %%to + %%twin], xmm0
  %assign %%twin TWIN
%endrep
%endmacro

TABLE   salt_bytes
        WORDS   -1, -1 >> 8

; choose_salt: ends step 0, in place of the tag's check
;
; The salt is the operation's nonce, which depends on the seed and the whole header. So a generator
; that repeats gives the same salt only to the very same file, and nobody can choose one.
;
; Register                  Entry                  Exit
; xmm0-1, operation_key     as derive_nonce takes  dirty
; eax                       -                      RR_MORE
; ymm2-6                    -                      dirty
; rcx, rdx, rsi             -                      public
ROUTINE choose_salt
        call    derive_nonce
        COPY_WITH_TWIN rr_work.key + rr_key.salt, rr_work.nonce, [salt_bytes]
        RECALL_VECTOR xmm0, rr_work.nonce, xmm1 ; so that a flip in it fails this very step
        call    verify_constants
        or      dword [work + rr_work.passed_checks], PASSED_NEW_SALT
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; draw_new_secret: 512 bits that only the master key and the salt give
;
; Register   Entry    Exit
; file_key   secret   unchanged
; ymm0-1     -        secret
; ymm2-7     -        dirty
; rax        -        public
ROUTINE draw_new_secret
        mov     eax, COUNTER_NEW_SECRET
        jmp     file_keystream_strip
END_ROUTINE

; file_keystream_strip: file_keystream, in ymm0-1
ROUTINE file_keystream_strip
        call    file_keystream
        JOIN_BLOCKS
        RETURN
END_ROUTINE

; tag_new_key: the tag of the key in rr_work.output, from the master key on
;
; Register              Entry   Exit
; xmm2                  -       the tag, secret
; ymm0-7, ymm14-15      -       dirty
; rax, rcx, rdx, rsi    -       public
ROUTINE tag_new_key
        DERIVE_KEYS_AGAIN
        call    begin_gcm
        mov     esi, rr_work.output
        mov     edx, NEW_SECRETS
        mov     ecx, NEW_TAG - NEW_SECRETS
        jmp     gcm_tag
END_ROUTINE

; FINISH_NEW_KEY: the last step. A part that was never published differs from its twin, and fails it.
%macro FINISH_NEW_KEY 1                 ; the checks that must have passed
        REQUIRE_PASSED %1
        COPY_WITH_TWIN rr_work.output, rr_work.input
        COPY_WITH_TWIN rr_work.output + BLOCK_BYTES, rr_work.input + BLOCK_BYTES
        COPY_WITH_TWIN rr_work.output + rr_key.vault_id, rr_work.input + rr_key.vault_id
        COPY_WITH_TWIN rr_work.output + rr_key.salt, rr_work.key + rr_key.salt
        call    tag_new_key
        vmovdqa xmm8, xmm2
        call    tag_new_key
        call    verify_constants
        PUBLISH_AGREED rr_work.output + NEW_TAG, xmm8, rr_work.output + NEW_TAG, xmm2, xmm0
        mov     eax, RR_DONE
        RETURN
%endmacro

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; An RSA operation's last step, which publishes m and perhaps implicit rejection's key. It does
; everything twice, as common/release.inc explains. No secret enters a GPR.

CONSTANTS
big_endian_words:       times 2 db 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
hmac_inner_pad:         times 32 db 0x36
hmac_outer_pad:         times 32 db 0x5c
hmac_outer_ending:      times 2 dd 0x80000000, 0, 0, 0
                        times 2 dd 0, 0, 0, 8 * (64 + 32)

; hmac_begin: starts a hash with the key's block, in each lane
;
; Register      Entry                       Exit
; ymm0-1        the key's words, secret     dirty
; ymm3          the pad, in each byte       dirty
; ymm4-5        -                           the state, secret
; ymm2, 6-11    -                           dirty
; rax, rcx      -                           public
ROUTINE hmac_begin
        vpxor   ymm0, ymm0, ymm3
        vpxor   ymm1, ymm1, ymm3
        vmovdqa ymm2, ymm3
        vmovdqa sha256_abcd, [sha256_initial_state]
        vmovdqa sha256_efgh, [sha256_initial_state + 32]
        jmp     sha256_compress
END_ROUTINE

; release_rejection_key: publishes implicit rejection's key, HMAC-SHA-256(SHA-256(d), input)
;
; The lower lanes hash rr_work.message and the upper lanes its twin.
;
; Register             Name             Entry    Exit
; ymm14                file_key         secret   dirty
; ymm12                other_file_key   secret   dirty
; ymm0-11, ymm13       -                -        dirty
; rax, rcx, rdx, rsi   -                -        public
%define held_low        ymm12           ; the key's words, then the inner digest
%define held_high       ymm13
ROUTINE release_rejection_key
        xor     edx, edx
        call    unseal_key_strip
        vpshufb held_high, ymm0, [big_endian_words]
        vmovdqa file_key, other_file_key
        xor     edx, edx
        call    unseal_key_strip
        vpshufb ymm0, ymm0, [big_endian_words]
        vperm2i128 held_low, ymm0, held_high, LOWER_LANES
        vperm2i128 held_high, ymm0, held_high, UPPER_LANES

        vmovdqa ymm0, held_low
        vmovdqa ymm1, held_high
        vmovdqa ymm3, [hmac_inner_pad]
        call    hmac_begin
        xor     esi, esi
        RECALL  edx, rr_work.message_blocks
.next_block:
%assign quarter 0
%rep 4
  %xdefine words work + rr_work.message + rsi + 16 * quarter
        vmovdqu xmm%[quarter], [words]
        vinserti128 ymm%[quarter], ymm%[quarter], [words + TWIN], 1
        vpshufb ymm%[quarter], ymm%[quarter], [big_endian_words]
  %assign quarter quarter + 1
%endrep
%undef words
        call    sha256_compress
        add     esi, SHA256_BLOCK_BYTES
        dec     edx
        jnz     .next_block
        RECALL  edx, rr_work.message_blocks   ; both lanes relied on these two counters
        imul    edx, SHA256_BLOCK_BYTES
        cmp     esi, edx
        jne     step_failed

        vmovdqa ymm0, held_low
        vmovdqa ymm1, held_high
        vmovdqa held_low, sha256_abcd
        vmovdqa held_high, sha256_efgh
        vmovdqa ymm3, [hmac_outer_pad]
        call    hmac_begin
        vmovdqa ymm0, held_low
        vmovdqa ymm1, held_high
        vmovdqa ymm2, [hmac_outer_ending]
        vmovdqa ymm3, [hmac_outer_ending + 32]
        call    sha256_compress

        vperm2i128 ymm0, sha256_abcd, sha256_efgh, LOWER_LANES
        vperm2i128 ymm1, sha256_abcd, sha256_efgh, UPPER_LANES
        vpshufb ymm0, ymm0, [big_endian_words]
        vpshufb ymm1, ymm1, [big_endian_words]
        PUBLISH_AGREED rr_work.second_output, ymm0, rr_work.second_output, ymm1, ymm2
        RETURN
END_ROUTINE
%undef held_low
%undef held_high

; release_result: the last step
;
; Register                   Entry    Exit
; operation_key, file_key    secret   dirty
; eax                        -        RR_DONE, unless the step fails
; ymm0-13                    -        dirty
; rcx, rdx, rsi, rdi         -        public
ROUTINE release_result
        BEGIN_RELEASE
        RECALL  eax, rr_work.job
        cmp     eax, RSA_PRIVATE_WITH_REJECTION_KEY
        jne     .output
        call    release_rejection_key
.output:
        call    release_output
        mov     eax, RR_DONE
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; An operation's last step: the only stores of plaintext. No secret enters a GPR.

CONSTANTS
big_endian_words:       times 2 db 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
hmac_inner_pad:         times 16 db 0x36
hmac_outer_pad:         times 16 db 0x5c
hmac_outer_ending:      dd 0x80000000, 0, 0, 0, 0, 0, 0, 8 * (64 + 32)

%define hmac_key        ymm12
%define inner_digest    ymm13

; hmac_begin: starts a hash with the key's block
;
; Register   Entry                 Exit
; xmm3       the pad, in each byte
; hmac_key   its eight words       unchanged
; Otherwise as sha256_compress.
ROUTINE hmac_begin
        vextracti128 xmm1, hmac_key, 1
        vpxor   xmm0, xmm3, XMM(hmac_key)
        vpxor   xmm1, xmm3, xmm1
        vmovdqa xmm2, xmm3
        vmovdqa sha256_abcd, [sha256_initial_state]
        vmovdqa sha256_efgh, [sha256_initial_state + 16]
        jmp     sha256_compress
END_ROUTINE

; derive_rejection_key: implicit rejection's per-message key, HMAC-SHA-256(SHA-256(d), input)
;
; Register             Entry    Exit
; file_key             secret   unchanged
; ymm0                 -        the key's bytes
; ymm1-13              -        dirty
; rax, rcx, rdx, rsi   -        public
ROUTINE derive_rejection_key
        xor     edx, edx
        call    unseal_key_strip
        vpshufb hmac_key, ymm0, [big_endian_words]

        vmovdqa xmm3, [hmac_inner_pad]
        call    hmac_begin
        lea     rsi, [work + rr_work.rejection_message]
        mov     edx, [work + rr_work.rejection_blocks]
.next_block:
%assign quarter 0
%rep 4
        vmovdqu xmm%[quarter], [rsi + 16 * quarter]
        vpshufb xmm%[quarter], xmm%[quarter], [big_endian_words]
  %assign quarter quarter + 1
%endrep
        call    sha256_compress
        add     rsi, 64
        dec     edx
        jnz     .next_block
        vinserti128 inner_digest, ymm4, sha256_efgh, 1

        vmovdqa xmm3, [hmac_outer_pad]
        call    hmac_begin
        vmovdqa xmm0, XMM(inner_digest)
        vextracti128 xmm1, inner_digest, 1
        vmovdqa xmm2, [hmac_outer_ending]
        vmovdqa xmm3, [hmac_outer_ending + 16]
        call    sha256_compress
        vinserti128 ymm0, ymm4, sha256_efgh, 1
        vpshufb ymm0, ymm0, [big_endian_words]
        RETURN
END_ROUTINE
%undef hmac_key
%undef inner_digest

; release_result: decrypts the checked result into rr_work.output
;
; Core stops at a failed check, so passed_checks is a second lock: it holds if a glitch skips a step.
;
; Requires   file_key and operation_key, as at the start of a step
; Exit       eax = RR_DONE, or RR_FAULT if any check has not passed
ROUTINE release_result
        mov     eax, RR_FAULT
        cmp     dword [work + rr_work.passed_checks], PASSED_ALL
        jne     .done

        cmp     dword [work + rr_work.job], JOB_PRIVATE_REJECTION
        jne     .output
        call    derive_rejection_key
        PUBLISH [work + rr_work.rejection_key], ymm0
.output:
        mov     edx, [work + rr_work.prime_bytes]
        add     edx, edx
.next_strip:
        sub     edx, STRIP_BYTES
        call    unseal_result_strip
        PUBLISH [work + rr_work.output + rdx], ymm0
        PUBLISH [work + rr_work.output + rdx + 32], ymm1
        test    edx, edx
        jnz     .next_strip
        mov     eax, RR_DONE
.done:
        RETURN
END_ROUTINE

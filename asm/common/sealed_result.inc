; SPDX-License-Identifier: MIT OR GPL-2.0-only
; For an algorithm that checks its result in other steps than the one that releases it, so that the
; result waits in rr_work.sealed_result. It defines these, and includes this file after step.inc:
;
; RESULT_BYTES(k)       The result's length, in whole strips, in the form of KEY_PUBLIC_BYTES(k).
; PASSED_ALL            The bits of rr_work.passed_checks that a release needs.

; result_keystream: the keystream of one strip of rr_work.sealed_result
;
; The result's counters are fixed here and never read from memory, so no fault can make the release
; decrypt some other slot.
;
; Register   Entry                        Exit
; edx        the strip's offset in bytes  unchanged
; ymm0-1     -                            the keystream, secret
; ymm2-6     -                            dirty
ROUTINE result_keystream
        vmovd   xmm0, edx
        vpsrld  xmm0, xmm0, 4
        jmp     keystream
END_ROUTINE

; unseal_result_strip: decrypts one strip of the result
;
; Register   Entry                        Exit
; edx        the strip's offset in bytes  unchanged
; ymm0-1     -                            the strip, secret
; ymm2-6     -                            dirty
ROUTINE unseal_result_strip
        call    result_keystream
        DECRYPT_TWINNED_STRIP rr_work.sealed_result + rdx
        RETURN
END_ROUTINE

; SEAL_RESULT_STRIP: seals the result's strip at offset edx. An operation does this once for each
; strip. Leaves ymm0-6 dirty.
%macro SEAL_RESULT_STRIP 2
%define %%low           %1              ; in     ymm, secret; none of ymm0-6
%define %%high          %2              ; in     likewise
        call    result_keystream
        vpxor   ymm0, ymm0, %%low
        vpxor   ymm1, ymm1, %%high
        REMEMBER_VECTOR rr_work.sealed_result + rdx, ymm0
        REMEMBER_VECTOR rr_work.sealed_result + rdx + 32, ymm1
%endmacro

; release_output: publishes rr_work.sealed_result
;
; Register        Entry                         Exit
; operation_key   secret; a copy in each lane   the same, or swapped
; ymm0-8          -                             dirty
; rdx, rsi, rdi   -                             public
ROUTINE release_output
        RECALL  esi, rr_work.size_class
        RECALL  edi, rr_work.size_class
        lea     esi, [RESULT_BYTES(rsi) - STRIP_BYTES]
        lea     edi, [RESULT_BYTES(rdi) - STRIP_BYTES]
.next_strip:
        mov     edx, esi
        call    unseal_result_strip
        vmovdqa ymm7, ymm0
        vmovdqa ymm8, ymm1
        vperm2i128 operation_key, operation_key, operation_key, SWAPPED_LANES
        mov     edx, edi
        call    unseal_result_strip
        PUBLISH_AGREED rr_work.output + rsi, ymm7, rr_work.output + rdi, ymm0, ymm2
        PUBLISH_AGREED rr_work.output + rsi + 32, ymm8, rr_work.output + rdi + 32, ymm1, ymm2
        sub     edi, STRIP_BYTES
        sub     esi, STRIP_BYTES
        jae     .next_strip
        RETURN
END_ROUTINE

; BEGIN_RELEASE: fails the step unless every check has passed, and derives the keys a second time
;
; Core stops at a failed check, so passed_checks is a second lock: it holds if a glitch skips a step.
;
; Register         Entry    Exit
; operation_key    secret   a copy from each derivation, one in each lane
; file_key         secret   from the second derivation
; other_file_key   -        from the first
; ymm0-7, ymm13    -        dirty
; rax              -        public
%define other_file_key  ymm12
%macro BEGIN_RELEASE 0
        cmp     dword [work + rr_work.passed_checks], PASSED_ALL
        jne     step_failed

        vmovdqa other_file_key, file_key
        vmovdqa ymm13, operation_key
        call    derive_keys
        cmp     eax, RR_MORE
        jne     step_failed
        vperm2i128 operation_key, operation_key, ymm13, UPPER_LANES
%endmacro

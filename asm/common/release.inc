; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What an operation's last step is made of: the only stores of plaintext.
; No secret enters a GPR.
;
; No check follows that step, so it does everything twice, from the master key on. One copy goes to
; the field and the other to its twin, and core compares them.

CONSTANTS
all_ones:               times 8 dd -1

; PUBLISH_AGREED: publishes the words on which two copies agree. Where they differ, the field gets
; zeros and its twin ones, so that a faulty AES block never reaches memory to be analysed.
%macro PUBLISH_AGREED 5
%define %%first_offset  %1              ; in     the field, from `work`
%define %%first         %2              ; in     ymm, secret; left dirty
%define %%second_offset %3              ; in     the same, as the second copy has reckoned it
%define %%second        %4              ; in     ymm, secret; left dirty
%define %%agreed        %5              ; dirty  ymm
        vpcmpeqd %%agreed, %%first, %%second
        vpand   %%first, %%first, %%agreed
        vpandn  %%agreed, %%agreed, [all_ones]
        vpor    %%second, %%second, %%agreed
        PUBLISH [work + %%first_offset], %%first
        PUBLISH [work + %%second_offset + TWIN], %%second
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

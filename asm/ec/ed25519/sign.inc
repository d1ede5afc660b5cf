; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps of a signature that follow the passes: R = r * B, and S = r + h * a mod the order.
;
; A wrong challenge under the right nonce gives the key away. So each copy of S comes from its own
; copies of both hashes, of R and of the key.

; unseal_scalar: accumulator = the strip in a slot, mod the order
;
; Register        Entry               Exit
; edx             the slot's offset   dirty
; operation_key   secret              unchanged
; accumulator     -                   secret
; element0-2      -                   dirty
ROUTINE unseal_scalar
        call    unseal_value
        jmp     reduce_strip
END_ROUTINE

; SEAL_POINT: seals an encoded point. Leaves dirty what seal_slot does.
%macro SEAL_POINT 2
%define %%copy          %1
%define %%encoding      %2              ; in     ymm, secret
        vmovdqa ymm0, %%encoding
        vpxor   xmm1, xmm1, xmm1
        mov     edx, POINT_SLOT(%%copy)
        call    seal_slot
%endmacro

; point_step: seals both copies of r * B, where r is in the nonce's slots
;
; One copy of r gives the digits, and the other checks them. The point is encoded on either side of
; its check.
%define first_encoding  ymm9
%define second_encoding ymm14
ROUTINE point_step
        mov     edx, NONCE_SLOT(0, 0)
        call    unseal_scalar
        call    multiply_base
        DERIVE_KEYS_AGAIN
        mov     edx, NONCE_SLOT(1, 0)
        call    unseal_scalar
        call    check_digits
        ENCODE_POINT first_encoding
        call    check_point
        ENCODE_POINT second_encoding

        call    derive_checksum_key
        vpxor   checksum, checksum, checksum
        SEAL_POINT 0, first_encoding
        SEAL_POINT 1, second_encoding
        call    verify_constants
        or      dword [work + rr_work.passed_checks], PASSED_POINT
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

TABLE   clamp_kept
        WORDS   -8, -1, -1, (1 << 62) - 1
TABLE   clamp_set
        WORDS   0, 0, 0, 1 << 62

; CLAMP: ymm0 = the secret scalar a, from the first half of the seed's hash in ymm0.
%macro CLAMP 0
        vpand   ymm0, ymm0, [clamp_kept]
        vpor    ymm0, ymm0, [clamp_set]
%endmacro

; RESPOND: one copy's signature, with S = (r - h * b) + h * (a + b) for a blinding b
;
; Leaks      whether both passes read the same message
;
; Register                  Entry    Exit
; operation_key, file_key   secret   unchanged
; the two lines             -        R and S, secret
; ymm0-11, accumulator      -        dirty
%macro RESPOND 3
%define %%copy          %1
%define %%line_r        %2              ; out    ymm
%define %%line_s        %3              ; out    ymm
%define %%sum           element3
%define %%challenge     element4        ; times R
        mov     edx, NONCE_SLOT(%%copy, 0)
        call    unseal_checksum
        vmovdqa xmm7, xmm0
        mov     edx, CHALLENGE_SLOT(%%copy, 0)
        call    unseal_checksum
        vpxor   xmm0, xmm0, xmm7
        vptest  xmm0, xmm0
        VERDICT jnz, step_failed

        call    unseal_scalar
        SCALAR_TIMES order_r_squared
        KEEP    %%challenge
        mov     edx, NONCE_SLOT(%%copy, 0)
        call    unseal_scalar
        KEEP    %%sum

        DRAW_BLINDING
        SPLIT_LINE element1, ymm0
        LOAD    element1
        SCALAR_TIMES %%challenge
        KEEP    element2
        LOAD    %%sum
        SCALAR_MINUS element2
        KEEP    %%sum
        LOAD    element1
        xor     edx, edx
        call    unseal_key_strip
        CLAMP
        SPLIT_LINE element1, ymm0
        CHAIN   add, adc, element1      ; both are below 2^255
        SCALAR_TIMES %%challenge
        SCALAR_PLUS %%sum
        KEEP    element1
        vinserti128 %%line_s, element1, TOP(element1), 1

        mov     edx, POINT_SLOT(%%copy)
        call    unseal_value
        vmovdqa %%line_r, ymm0
%endmacro

; response_step: publishes the signature
%define first_r         ymm12
%define first_s         ymm13
%define second_r        ymm8
%define second_s        ymm9
ROUTINE response_step
        REQUIRE_PASSED PASSED_TAG | PASSED_POINT
        RESPOND 0, first_r, first_s
        DERIVE_KEYS_AGAIN
        RESPOND 1, second_r, second_s
        vpxor   ymm0, first_r, second_r
        vpxor   ymm1, first_s, second_s
        vpor    ymm0, ymm0, ymm1
        vptest  ymm0, ymm0
        VERDICT jnz, step_failed
        call    verify_constants
        PUBLISH_LINE 0, first_r, second_r
        PUBLISH_LINE NUMBER_BYTES, first_s, second_s
        mov     eax, RR_DONE
        RETURN
END_ROUTINE

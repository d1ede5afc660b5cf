; SPDX-License-Identifier: MIT OR GPL-2.0-only
; An ECDSA signature, in the step that checks the tag: r = x(k * G) and s = (z + r * d) / k, mod the order.
;
; Each value is checked after its last use, against something that is derived separately from the
; master key on. The two copies that are published are taken on either side of their check.

INVERSION invert_scalar, order, order_r_shifted_60

%define key             element1        ; d, and then a temporary
%define blinding        element2        ; b
%define nonce           element3        ; k
%define signature_s     element6

; unseal_key_and_blinding: d, and the b that hides it
;
; Register                  Entry    Exit
; operation_key, file_key   secret   dirty
; key, blinding             -        secret
; other ymm0-7              -        dirty
; rax, rdx                  -        public
ROUTINE unseal_key_and_blinding
        DRAW_BLINDING
        vmovdqa operation_key, ymm0
        xor     edx, edx
        call    unseal_key_strip
        SPLIT_STRIP key
        SPLIT_LINE blinding, operation_key
        RETURN
END_ROUTINE

; blinded_numerator: accumulator = b * (z + x * d) / R mod order
;
; Register            Entry       Exit
; key                 d, secret   dirty
; blinding, point_x   secret      unchanged
; accumulator         -           secret
; element0            -           dirty
ROUTINE blinded_numerator
        LOAD    blinding
        SCALAR_TIMES key
        KEEP    key
        LOAD    point_x
        SCALAR_TIMES order_r_squared
        SCALAR_TIMES key
        KEEP    key
%assign z_limb 0
%rep LIMBS
        RECALL  acc%[z_limb], rr_work.input + 8 * z_limb
  %assign z_limb z_limb + 1
%endrep
        SCALAR_TIMES blinding
        SCALAR_PLUS key
        RETURN
END_ROUTINE

; sign_at_once: publishes r and s, little-endian, for the z in rr_work.input
;
; Leaks      which check failed, if one does
;
; Register     Entry    Exit
; file_key     secret   dirty
; eax          -        RR_DONE, unless the step fails
; all others   -        dirty
ROUTINE sign_at_once
        REQUIRE_PASSED PASSED_TAG
        call    derive_k
        call    multiply_base

        DERIVE_KEYS_AGAIN
        call    derive_k
        KEEP    nonce
        call    unseal_key_and_blinding
        call    blinded_numerator
        KEEP    signature_s
        LOAD    nonce
        SCALAR_TIMES blinding
        call    invert_scalar
        SCALAR_TIMES signature_s        ; the accumulator holds s until the keys are done with

%define numerator       key
%define blinded_nonce   blinding
%define second_s        nonce
        DERIVE_KEYS_AGAIN
        call    unseal_key_and_blinding
        KEEP    signature_s
        call    blinded_numerator
        KEEP    numerator
        LOAD    nonce
        SCALAR_TIMES blinding
        KEEP    blinded_nonce
        LOAD    nonce
        call    check_digits
        COPY    second_s, signature_s
        LOAD    signature_s
        REQUIRE_NONZERO
        SCALAR_TIMES order_r_squared
        SCALAR_TIMES blinded_nonce
        REQUIRE_EQUAL numerator         ; s * k = z + r * d

%define signature_r     element1
%define second_r        element2
        LOAD    point_x
        TRIM    order, none
        REQUIRE_NONZERO
        KEEP    signature_r
        call    check_point
        LOAD    point_x
        TRIM    order, none
        KEEP    second_r

        call    verify_constants
        PUBLISH_NUMBER 0, signature_r, second_r
        PUBLISH_NUMBER NUMBER_BYTES, signature_s, second_s
        mov     eax, RR_DONE
        RETURN
END_ROUTINE

%undef key
%undef blinding
%undef nonce

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; A new ECDSA key. d is the new secret's 512 bits, reduced mod the order.

; derive_new_key: d, from the master key on
;
; Register                  Entry   Exit
; accumulator               -       d, secret
; file_key                  -       secret
; element0-2, ymm15         -       dirty
ROUTINE derive_new_key
        DERIVE_KEYS_AGAIN
        call    draw_new_secret
        jmp     reduce_strip
END_ROUTINE

; public_half_step: publishes d * G
%define first_x         element1
%define first_y         element3
ROUTINE public_half_step
        REQUIRE_PASSED PASSED_NEW_SALT
        call    derive_new_key
        call    multiply_base
        call    derive_new_key
        call    check_digits
        COPY    first_x, point_x
        COPY    first_y, point_y
        call    check_point
        call    verify_constants
        PUBLISH_NUMBER NEW_PUBLIC_HALF, first_x, point_x
        PUBLISH_NUMBER NEW_PUBLIC_HALF + NUMBER_BYTES, first_y, point_y
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; encrypt_new_key: element2 = d's ciphertext. Leaves dirty what derive_new_key does.
ROUTINE encrypt_new_key
        call    derive_new_key
        mov     eax, GCM_FIRST_DATA_COUNTER
        call    file_keystream_strip
        SPLIT_STRIP element1
        CHAIN   xor, xor, element1
        KEEP    element2
        RETURN
END_ROUTINE

; secrets_step: publishes d's ciphertext
ROUTINE secrets_step
        REQUIRE_PASSED PASSED_NEW_SALT
        call    encrypt_new_key
        COPY    element3, element2
        call    encrypt_new_key
        call    verify_constants
        PUBLISH_NUMBER NEW_SECRETS, element3, element2
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

ROUTINE new_tag_step
        FINISH_NEW_KEY PASSED_NEW_SALT
END_ROUTINE

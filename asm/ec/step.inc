; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What every curve's engine includes first, once it has defined LIMBS, and how many numbers of that
; size are in a sealed key: PUBLIC_NUMBERS and SECRET_NUMBERS.
;
; Read limbs.inc next. Then come the arithmetic (modular.inc, montgomery.inc, scalars.inc,
; inversion.inc), k * G (comb.inc, mulx/ and ifma/, affine.inc), and the schemes (ecdsa/, ed25519/).
;
; A flip in                         is caught by
; the table, whichever the digit    a checksum of the very loads that are chosen from
; a constant                        a checksum of them, and one of AES's and GCM's, as the step ends
; the working state                 its twin
; the nonce, or a digit             the digits as they were used, against a second derivation
; the point, or a digit's sign      the curve's equation. MULX applies signs with AND, so one flip
;                                   cannot negate a point; IFMA counts its mask among the digits
; the inverse                       z * 1/z = 1
; s, or d                           s * k = z + r * d, with d unsealed again
; Ed25519's hashes, or S            two copies of each; each S comes from its own pair
; the result                        two copies, taken on either side of its check

%include "common/layout.inc"
%include "ec/layout.inc"

; What common/step.inc asks of an algorithm. The size class is the length of a number.
%define KEY_PUBLIC_BYTES(k)     rr_key_size + PUBLIC_NUMBERS * k
%define KEY_SECRET_BYTES(k)     SECRET_NUMBERS * k
%define INPUT_BYTES(k)          2 * k
%define GENERATING_JOB          RR_EC_GENERATE
%define REST_OF_FIRST_STEP      sign_at_once

%macro READ_SIZE_CLASS 0
        mov     eax, 8 * LIMBS
%endmacro

%include "common/step.inc"
%include "ec/constants.inc"
%include "ec/limbs.inc"
%include "ec/modular.inc"
%include "ec/montgomery.inc"
%include "ec/inversion.inc"

; DERIVE_KEYS_AGAIN: so that what follows shares no register with what went before
;
; Register                   Entry   Exit
; operation_key, file_key    -       secret
; ymm0-7, rax                -       dirty
%macro DERIVE_KEYS_AGAIN 0
        call    derive_keys
        cmp     eax, RR_MORE
        jne     step_failed
%endmacro

; REQUIRE_PASSED: fails the step unless these checks have passed. Core stops at a failed check, so
; this is a second lock: it holds if a glitch skips a step, or mistakes the job. Uses eax.
%macro REQUIRE_PASSED 1
        mov     eax, [work + rr_work.passed_checks]
        not     eax
        test    eax, %1
        jnz     step_failed
%endmacro

; PUBLISH_LINE: PUBLISH_AGREED, at an offset in rr_work.output. Uses ymm1.
%macro PUBLISH_LINE 3
        PUBLISH_AGREED rr_work.output + %1, %2, rr_work.output + %1, %3, ymm1
%endmacro

; PUBLISH_NUMBER: the same for two elements. Uses ymm0-1.
%macro PUBLISH_NUMBER 3
%define %%place         rr_work.output + %1
        PUBLISH_AGREED %%place, LOW(%2), %%place, LOW(%3), LOW(transit)
        PUBLISH_AGREED %%place + TOP_OFFSET, TOP(%2), %%place + TOP_OFFSET, TOP(%3), TOP(transit)
%endmacro

%include "ec/generate.inc"

; CURVE_ENGINE: ends an engine.
%macro CURVE_ENGINE 2
%define %%name          %1
%define %%wipe          %2              ; as STEP_FUNCTION takes it
        END_CONSTANTS
        STEP_FUNCTION %1, %2, RUN_PHASE
%endmacro

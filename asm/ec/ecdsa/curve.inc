; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The curve y^2 = x^3 - 3x + b. A field element is in Montgomery's form, and below the prime.

; Returns in the kernel pass through thunks, so the loop over the windows makes no call.
%macro FIELD_TIMES_INLINE 1
        MONTGOMERY_TIMES %1, prime, CLEAR_LIMB_BY_PRIME, LIMB_OF(prime, TOP_LIMB) == -1
%endmacro

; multiply_in_field: accumulator = accumulator * operand / R mod prime
ROUTINE multiply_in_field
        FIELD_TIMES_INLINE operand
        RETURN
END_ROUTINE

%macro FIELD_TIMES 1
        TIMES_BY_CALL multiply_in_field, %1
%endmacro

%macro FIELD_MINUS 1
        MINUS_MODULO %1, prime
%endmacro

%macro FIELD_NORMALISE 0                ; every result is below the prime already
%endmacro

%include "ec/scalars.inc"
%include "ec/comb.inc"
%include "ec/affine.inc"

NUMBER  three, 3

; check_point: fails the step unless (point_x, point_y) is on the curve
;
; Register                 Entry    Exit
; point_x, point_y         secret   unchanged
; accumulator              -        dirty
; element0, element2       -        dirty
ROUTINE check_point
        LOAD    point_x
        FIELD_TIMES prime_r_squared
        FIELD_TIMES point_x
        FIELD_MINUS three
        FIELD_TIMES point_x
        KEEP    element2                ; (x^3 - 3x) / R
        LOAD    point_y
        FIELD_TIMES point_y
        FIELD_MINUS element2
        FIELD_TIMES prime_r_squared
        REQUIRE_EQUAL curve_b
        RETURN
END_ROUTINE

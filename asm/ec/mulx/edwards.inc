; SPDX-License-Identifier: MIT OR GPL-2.0-only
; k * B on Ed25519's curve, one window at a time.

%assign FIRST_WINDOW_BITS 6
%assign WINDOW_BITS     5
%assign ENTRY_LINES     3
%include "ec/mulx/look_up.inc"

; The sum so far is (point_x : point_y : point_z), with t = x * y / z. All four are small.
%define point_t         element3

; An entry is (y + x) / 2, (y - x) / 2 and d * x * y.
%define entry_plus      element0
%define entry_minus     element1
%define entry_cross     element2

; LOOK_UP_POINT: the next digit's entry, but for the sign of entry_cross. To negate x is to swap the
; other two. As in NEGATE_IF, a flipped bit in the mask gives no point of the curve.
%macro LOOK_UP_POINT 1                  ; the window's bits
        LOOK_UP %1
        vmovq   xmm1, digit_sign
        vpbroadcastq ymm1, xmm1
        vpxor   ymm0, entry_plus, entry_minus
        vpand   ymm0, ymm0, ymm1
        vpxor   entry_plus, entry_plus, ymm0
        vpxor   entry_minus, entry_minus, ymm0
        SPLIT_LINE entry_plus, entry_plus
        SPLIT_LINE entry_minus, entry_minus
        SPLIT_LINE entry_cross, entry_cross
%endmacro

; ADD_POINT: adds what LOOK_UP_POINT gave to the sum, in 7 multiplications. The formula is Hisil,
; Wong, Carter and Dawson's, with their letters, and holds for every pair of points.
%macro ADD_POINT 0
%define %%a             entry_minus
%define %%b             entry_plus
%define %%c             entry_cross
%define %%e             point_t
%define %%f             entry_minus
%define %%g             entry_cross
%define %%h             entry_plus
        LOAD    entry_cross
        NEGATE_IF digit_sign
        FIELD_TIMES_INLINE point_t
        KEEP    %%c
        LOAD    point_y
        FIELD_MINUS point_x
        FIELD_TIMES_INLINE entry_minus
        KEEP    %%a
        LOAD    point_y
        FIELD_PLUS point_x
        FIELD_TIMES_INLINE entry_plus
        KEEP    %%b

        FIELD_MINUS %%a
        KEEP    %%e
        LOAD    %%b
        FIELD_PLUS %%a
        KEEP    %%h
        LOAD    point_z
        FIELD_MINUS %%c
        KEEP    %%f
        LOAD    point_z
        FIELD_PLUS %%c
        KEEP    %%g

        FIELD_TIMES_INLINE %%f
        KEEP    point_z
        LOAD    %%e
        FIELD_TIMES_INLINE %%f
        KEEP    point_x
        LOAD    %%g
        FIELD_TIMES_INLINE %%h
        KEEP    point_y
        LOAD    %%e
        FIELD_TIMES_INLINE %%h
        KEEP    point_t
%endmacro

; multiply_base: (point_x, point_y) = k * B
;
; Ensures    the point is right if check_digits and check_point then pass
;
; Register           Entry             Exit
; accumulator        k, secret         dirty
; point_x, point_y   -                 secret
; mm0-3              -                 the digits as used, secret
; all but `work`     -                 dirty
ROUTINE multiply_base
        BEGIN_DIGITS
        LOOK_UP_POINT FIRST_WINDOW_BITS
        LOAD    entry_plus
        FIELD_MINUS entry_minus
        FIELD_NORMALISE
        KEEP    point_x
        LOAD    entry_plus
        FIELD_PLUS entry_minus
        FIELD_NORMALISE
        KEEP    point_y
        FIELD_TIMES point_x
        KEEP    point_t
        COPY    point_z, one
.next_window:
        LOOK_UP_POINT WINDOW_BITS
        ADD_POINT
        WHILE_WINDOWS_REMAIN .next_window
        jmp     make_affine
END_ROUTINE

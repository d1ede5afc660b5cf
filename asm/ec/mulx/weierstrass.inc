; SPDX-License-Identifier: MIT OR GPL-2.0-only
; k * G on P-256 or P-384, one window at a time. An entry is x and y, in Montgomery's form.

%assign WINDOW_BITS     6
%assign FIRST_WINDOW_BITS (64 * LIMBS - 1) % WINDOW_BITS + 1
%assign ENTRY_LINES     2 * NUMBER_BYTES / LINE_BYTES
%include "ec/mulx/look_up.inc"

; The sum so far is (x * zz, y * zzz, zz, zzz), where zz^3 = zzz^2.
%define sum_x           element3
%define sum_y           element4
%define sum_zz          element5
%define sum_zzz         element6
%define entry_x         element0
%define entry_y         element1

; LOOK_UP_POINT: entry_x and the accumulator = the next digit's point. With six limbs, the top pairs
; of both coordinates share an entry's third line.
%macro LOOK_UP_POINT 1                  ; the window's bits
        LOOK_UP %1
%if LIMBS == 4
        SPLIT_LINE entry_x, entry_x
        SPLIT_LINE entry_y, entry_y
%else
        vmovdqa TOP(entry_x), xmm6
        vextracti128 TOP(entry_y), ymm6, 1
%endif
        LOAD    entry_y
        NEGATE_IF digit_sign
%endmacro

; ADD_POINT: adds what LOOK_UP_POINT gave to the sum, in 10 multiplications
;
; The formula fails if the two are equal or opposite. But the sum is of a smaller multiple than the
; entry, so that needs the two multiples to span the order, in the last window. It happens for k = 0
; and for at most one pair of k and -k; then zz becomes 0, which make_affine refuses.
%macro ADD_POINT 0
%define %%run           entry_x         ; the difference in x, and later its cube
%define %%rise          entry_y         ; the difference in y
%define %%square        element2        ; of the run, and later that times x
        FIELD_TIMES_INLINE sum_zzz
        FIELD_MINUS sum_y
        KEEP    %%rise
        LOAD    sum_zz
        FIELD_TIMES_INLINE entry_x
        FIELD_MINUS sum_x
        KEEP    %%run
        FIELD_TIMES_INLINE %%run
        KEEP    %%square

        FIELD_TIMES_INLINE %%run
        KEEP    %%run
        LOAD    sum_zz
        FIELD_TIMES_INLINE %%square
        KEEP    sum_zz
        LOAD    sum_x
        FIELD_TIMES_INLINE %%square
        KEEP    %%square

        LOAD    %%rise
        FIELD_TIMES_INLINE %%rise
        FIELD_MINUS %%run
        FIELD_MINUS %%square
        FIELD_MINUS %%square
        KEEP    sum_x
        LOAD    sum_y
        FIELD_TIMES_INLINE %%run
        KEEP    sum_y
        LOAD    %%square
        FIELD_MINUS sum_x
        FIELD_TIMES_INLINE %%rise
        FIELD_MINUS sum_y
        KEEP    sum_y
        LOAD    sum_zzz
        FIELD_TIMES_INLINE %%run
        KEEP    sum_zzz
%endmacro

; multiply_base: (point_x, point_y) = k * G, as plain integers
;
; Ensures    the point is right if check_digits and check_point then pass
;
; Register           Entry             Exit
; accumulator        k, secret         dirty
; point_x, point_y   -                 secret
; mm0-5              -                 the digits as used, secret
; all but `work`     -                 dirty
ROUTINE multiply_base
        BEGIN_DIGITS
        LOOK_UP_POINT FIRST_WINDOW_BITS
        KEEP    sum_y
        COPY    sum_x, entry_x
        COPY    sum_zz, prime_one
        COPY    sum_zzz, prime_one
.next_window:
        LOOK_UP_POINT WINDOW_BITS
        ADD_POINT
        WHILE_WINDOWS_REMAIN .next_window

        LOAD    sum_y                   ; over the common denominator zz * zzz
        FIELD_TIMES sum_zz
        KEEP    element1
        LOAD    sum_x
        FIELD_TIMES sum_zzz
        KEEP    point_x
        LOAD    sum_zz
        FIELD_TIMES sum_zzz
        KEEP    point_z
        COPY    point_y, element1
        jmp     make_affine
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; From a projective point (X : Y : Z) to its coordinates X/Z and Y/Z.

; These outlast AES, and the inversion.
%define point_x         element4
%define point_y         element5
%define point_z         element6

NUMBER  one, 1

INVERSION invert_in_field, prime, prime_one_shifted_60

; make_affine: divides by Z, and leaves the field's own form
;
; One flipped bit can negate the inverse, and on an Edwards curve (-x, -y) is a point too. So the
; inverse is checked, after its last use. That also refuses Z = 0.
;
; Register                Entry       Exit
; point_x, point_y        X and Y     x and y, below the prime, secret
; point_z                 Z           unchanged
; ymm0-7, mm6-7           -           dirty
; every GPR but `work`    -           dirty
%define inverse         element1
ROUTINE make_affine
        LOAD    point_z
        FIELD_NORMALISE
        call    invert_in_field
        KEEP    inverse
        FIELD_TIMES point_x
        FIELD_NORMALISE
        KEEP    point_x
        LOAD    inverse
        FIELD_TIMES point_y
        FIELD_NORMALISE
        KEEP    point_y
        LOAD    inverse
        FIELD_TIMES point_z
        FIELD_NORMALISE
        REQUIRE_EQUAL one
        RETURN
END_ROUTINE
%undef inverse

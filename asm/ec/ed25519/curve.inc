; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The curve -x^2 + y^2 = 1 + d x^2 y^2.

%assign LIMBS           4
%assign PUBLIC_NUMBERS  1               ; A
%assign SECRET_NUMBERS  3               ; the seed's hash, and the seed

%include "ec/step.inc"

NUMBER  curve_d,                0x52036cee2b6ffe73, 0x8cc740797779e898, \
                                0x00700a4d4141d8ab, 0x75eb4dca135978a3
NUMBER  order,                  0x1000000000000000, 0x0000000000000000, \
                                0x14def9dea2f79cd6, 0x5812631a5cf5d3ed

; R and R^2 mod the order
NUMBER  order_r,                0x0fffffffffffffff, 0xfffffffffffffffe, \
                                0xc6ef5bf4737dcf70, 0xd6ec31748d98951d
NUMBER  order_r_squared,        0x0399411b7c309a3d, 0xceec73d217f5be65, \
                                0xd00e1ba768859347, 0xa40611e3449c0f01
%define order_r_shifted_256     order_r_squared

%include "ec/ed25519/field.inc"
%include "ec/scalars.inc"
%include "ec/comb.inc"
%include "ec/affine.inc"

; check_point: fails the step unless (point_x, point_y) is on the curve
;
; Register           Entry    Exit
; point_x, point_y   secret   unchanged
; accumulator        -        dirty
; element0-2         -        dirty
%define x_squared       element1
%define y_squared       element2
ROUTINE check_point
        LOAD    point_x
        FIELD_TIMES point_x
        KEEP    x_squared
        LOAD    point_y
        FIELD_TIMES point_y
        KEEP    y_squared
        FIELD_TIMES x_squared
        FIELD_TIMES curve_d
        FIELD_PLUS x_squared
        FIELD_NORMALISE
        KEEP    x_squared
        LOAD    y_squared
        FIELD_MINUS x_squared
        FIELD_NORMALISE
        REQUIRE_EQUAL one
        RETURN
END_ROUTINE
%undef x_squared
%undef y_squared

; ENCODE_POINT: line = the point as RFC 8032 writes it: y, under the lowest bit of x. Uses ymm0.
%macro ENCODE_POINT 1
%define %%line          %1              ; out    ymm, secret
        vpsllq  xmm0, XMM(point_x), 63
        vpslldq xmm0, xmm0, 8
        vpor    xmm0, xmm0, TOP(point_y)
        vinserti128 %%line, point_y, xmm0, 1
%endmacro

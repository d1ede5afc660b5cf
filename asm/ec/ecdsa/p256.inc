; SPDX-License-Identifier: MIT OR GPL-2.0-only
; P-256's numbers, and its prime's share of a Montgomery multiplication.

%assign LIMBS           4
%assign PUBLIC_NUMBERS  2               ; x and y
%assign SECRET_NUMBERS  1               ; d

%include "ec/step.inc"

NUMBER  prime,                  0xffffffff00000001, 0x0000000000000000, \
                                0x00000000ffffffff, 0xffffffffffffffff
NUMBER  curve_b,                0x5ac635d8aa3a93e7, 0xb3ebbd55769886bc, \
                                0x651d06b0cc53b0f6, 0x3bce3c3e27d2604b
NUMBER  order,                  0xffffffff00000000, 0xffffffffffffffff, \
                                0xbce6faada7179e84, 0xf3b9cac2fc632551

; R, R^2 and R * 2^60 mod the prime
NUMBER  prime_one,              0x00000000fffffffe, 0xffffffffffffffff, \
                                0xffffffff00000000, 0x0000000000000001
NUMBER  prime_r_squared,        0x00000004fffffffd, 0xfffffffffffffffe, \
                                0xfffffffbffffffff, 0x0000000000000003
NUMBER  prime_one_shifted_60,   0xfffffffef0000000, 0xffffffffefffffff, \
                                0xf000000100000000, 0x100000000fffffff

; R, R^2, R * 2^60 and R * 2^256 mod the order
NUMBER  order_r,                0x00000000ffffffff, 0x0000000000000000, \
                                0x4319055258e8617b, 0x0c46353d039cdaaf
NUMBER  order_r_squared,        0x66e12d94f3d95620, 0x2845b2392b6bec59, \
                                0x4699799c49bd6fa6, 0x83244c95be79eea2
NUMBER  order_r_shifted_60,     0xfffffffef0000001, 0x0431905529c0166c, \
                                0x9339e4192815cf83, 0xb3f3986dec632551
%define order_r_shifted_256     order_r_squared

; The prime is 2^192 * its top limb + 2^96 - 1, so the multiple to add is sum0 itself.
%macro CLEAR_LIMB_BY_PRIME 0
        mov     rdx, sum0
        shl     sum0, 32
        mulx    product_high, product_low, [prime + 24]
        shr     rdx, 32
        add     sum1, sum0
        adc     sum2, rdx
        adc     sum3, product_low
        adc     sum4, product_high
        adc     sum5, 0
%endmacro

%include "ec/ecdsa/curve.inc"

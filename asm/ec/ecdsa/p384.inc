; SPDX-License-Identifier: MIT OR GPL-2.0-only
; P-384's numbers, and its prime's share of a Montgomery multiplication.

%assign LIMBS           6
%assign PUBLIC_NUMBERS  2               ; x and y
%assign SECRET_NUMBERS  1               ; d

%include "ec/step.inc"

NUMBER  prime,                  0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff, \
                                0xfffffffffffffffe, 0xffffffff00000000, 0x00000000ffffffff
NUMBER  curve_b,                0xb3312fa7e23ee7e4, 0x988e056be3f82d19, 0x181d9c6efe814112, \
                                0x0314088f5013875a, 0xc656398d8a2ed19d, 0x2a85c8edd3ec2aef
NUMBER  order,                  0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff, \
                                0xc7634d81f4372ddf, 0x581a0db248b0a77a, 0xecec196accc52973

; R, R^2 and R * 2^60 mod the prime
NUMBER  prime_one,              0x0000000000000001, 0x00000000ffffffff, 0xffffffff00000001
NUMBER  prime_r_squared,                            0x0000000000000001, 0x0000000200000000, \
                                0xfffffffe00000000, 0x0000000200000000, 0xfffffffe00000001
NUMBER  prime_one_shifted_60,   0x100000000fffffff, 0xfffffffff0000000, 0x1000000000000000

; R, R^2, R * 2^60 and R * 2^256 mod the order
NUMBER  order_r,                0x389cb27e0bc8d220, 0xa7e5f24db74f5885, 0x1313e695333ad68d
NUMBER  order_r_squared,        0x0c84ee012b39bf21, 0x3fb05b7a28266895, 0xd40d49174aab1cc5, \
                                0xbc3e483afcb82947, 0xff3d81e5df1aa419, 0x2d319b2419b409a9
NUMBER  order_r_shifted_60,                                             0x0389cb27e0bc8d22, \
                                0x0a7e5f24db74f588, 0x51313e695333ad68, 0xd000000000000000
NUMBER  order_r_shifted_256,    0xa7e5f24db74f5885, 0x1313e695333ad68d, 0x0c84ee012b39bf21, \
                                0x1a8f4948f34f764a, 0xb2f7bc3540904e94, 0xf976674258827ba0

; The prime is R - c, where c is prime_one: three limbs, the top one 1. The multiple to add is
; q = sum0 * (2^32 + 1). So q * c, whose lowest limb is sum0, is subtracted, and q * R is added.
%macro CLEAR_LIMB_BY_PRIME 0
        mov     rdx, sum0
        shl     rdx, 32
        add     rdx, sum0
        mulx    sum0, product_low, [prime_one]
        mulx    product_high, product_low, [prime_one + 8]
        add     sum0, product_low
        adc     product_high, rdx
        mov     product_low, 0
        adc     product_low, product_low
        sub     sum1, sum0
        sbb     sum2, product_high
        sbb     sum3, product_low
        sbb     sum4, 0
        sbb     sum5, 0
        sbb     rdx, 0
        add     sum6, rdx
        adc     sum7, 0
%endmacro

%include "ec/ecdsa/curve.inc"

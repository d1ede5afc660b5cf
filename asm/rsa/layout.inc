; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the RSA engines share with C. The build fails if a header in src/core/rsa disagrees.

; enum rr_operation
C_CONSTANT RSA_PRIVATE_WITH_REJECTION_KEY, 3

; enum rr_secret
C_CONSTANT SECRET_P,                0
C_CONSTANT SECRET_Q,                1
C_CONSTANT SECRET_DP,               2
C_CONSTANT SECRET_DQ,               3
C_CONSTANT SECRET_QINV,             4
C_CONSTANT SECRET_RR_P,             5
C_CONSTANT SECRET_RR_Q,             6
C_CONSTANT SECRET_END,              9

C_CONSTANT D_HASH_BYTES,            32
C_CONSTANT EXPONENT_BYTES,          32
C_CONSTANT MAX_PRIME_BYTES,         256
C_CONSTANT SHA256_BLOCK_BYTES,      64

; Bits of rr_work.passed_checks, besides the tag's.
PASSED_RANGE            equ 2           ; m < n
PASSED_MOD_P            equ 4           ; m^e = c mod p
PASSED_MOD_Q            equ 8
PASSED_ALL              equ 15

C_STRUCT rr_rsa_key
        C_FIELD magic_and_version,   10
        C_FIELD prime_bytes,         2
        C_FIELD modulus_bits,        2
        C_FIELD usage,               1
        C_FIELD pss_hash,            1
        C_FIELD pss_mgf1_hash,       1
        C_FIELD reserved0,           1
        C_FIELD pss_min_salt_bytes,  2
        C_FIELD reserved1,           11
        C_FIELD type_vault_and_salt, 33
        C_FIELD e,                   32
END_C_STRUCT
rr_rsa_key.n            equ rr_rsa_key_size

; An RSA key's size class is the length of its primes.
rr_work.prime_bytes     equ rr_work.size_class

; enum rr_prime
C_CONSTANT PRIME_P,                 0
C_CONSTANT PRIME_Q,                 1
C_CONSTANT PRIME_BOTH,              2

C_STRUCT rr_phase
        C_FIELD name,                12
        C_FIELD steps,               2
        C_FIELD prime,               1
        C_FIELD bits_of_e,           1
END_C_STRUCT

C_STRUCT rr_size_class
        C_FIELD prime_bytes,         2
        C_FIELD limb_bits,           2
        C_FIELD limbs,               2
        C_FIELD primes_at_once,      2
        C_FIELD phases,              24 * rr_phase_size
END_C_STRUCT

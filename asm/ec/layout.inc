; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the curves' engines share with src/core/ec.

C_CONSTANT RR_EC_GENERATE,          6
C_CONSTANT ED25519_STEP_BYTES,      8192
C_CONSTANT ED25519_AT_ONCE_BYTES,   4096

; Overlays rr_work.input.
C_STRUCT rr_ed25519_input
        C_FIELD tail,                16
        C_FIELD size,                8
        C_FIELD address,             8
END_C_STRUCT

; A secret between two steps, under the operation key; see ed25519/slots.inc.
C_STRUCT rr_ed25519_slot
        C_FIELD tag,                 16
        C_FIELD checksum,            16
        C_FIELD value,               64
END_C_STRUCT
C_CONSTANT ED25519_SLOTS,           10

; Bits of rr_work.passed_checks
PASSED_NEW_SALT         equ 2           ; the key is being generated, so it has no tag yet
PASSED_POINT            equ 4           ; Ed25519's R or A

; GCM's counters under the file key that no file is long enough to use. Each gives a strip.
COUNTER_NEW_SECRET      equ 0xf0
COUNTER_NONCE_KEY       equ 0xf8

; The serial numbers of counter blocks under the operation key that seal nothing
SERIAL_BLINDING         equ 1
SERIAL_CHECKSUM_KEY     equ 2

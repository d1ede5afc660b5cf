; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the sealing engine shares with src/core/seal.h.

C_CONSTANT JOB_SEAL,                64
C_CONSTANT PURPOSE_SALT_KEY,        18

C_STRUCT rr_seal_input
        C_FIELD public_bytes,        4
        C_FIELD secret_bytes,        4
END_C_STRUCT

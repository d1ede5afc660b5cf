; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the engines share with C. The build fails if a header in src/core disagrees.

%include "common/mirror.inc"

; Secrets move between memory and registers in strips: four AES blocks, or two YMM registers.
C_CONSTANT BLOCK_BYTES,             16
STRIP_BYTES             equ 64

; enum rr_outcome
C_CONSTANT RR_MORE,                 0
C_CONSTANT RR_DONE,                 1
C_CONSTANT RR_NO_KEY,               3
C_CONSTANT RR_FAULT,                4
C_CONSTANT RR_BAD_TAG,              5

; enum rr_job
C_CONSTANT JOB_PROBE,               0
C_CONSTANT JOB_AUTHENTICATE,        1

; enum rr_purpose
C_CONSTANT PURPOSE_CHECK_VALUE,     1
C_CONSTANT PURPOSE_FILE_KEY_LOW,    2
C_CONSTANT PURPOSE_FILE_KEY_HIGH,   3
C_CONSTANT PURPOSE_OPERATION_KEY,   4
C_CONSTANT PURPOSE_SEED_KEY,        5

C_CONSTANT TAG_BYTES,               16

; Bits of rr_work.passed_checks. An algorithm defines the others, and PASSED_ALL.
PASSED_TAG              equ 1

C_STRUCT rr_key
        C_FIELD magic,               8
        C_FIELD version,             2
        C_FIELD parameters,          21
        C_FIELD type,                1
        C_FIELD vault_id,            16
        C_FIELD salt,                15
        C_FIELD reserved,            1
END_C_STRUCT

C_STRUCT rr_work
        C_FIELD frame,               8
        C_FIELD master_key,          8
        C_FIELD job,                 4
        C_FIELD passed_checks,       4
        C_FIELD message_blocks,      4
        C_FIELD step,                4
        C_FIELD check_value,         16
        C_FIELD nonce,               16
        C_FIELD engine_variables,    160
        C_FIELD size_class,          4
        C_FIELD unused,              12
        C_FIELD seed,                16
        C_FIELD input,               576
        C_FIELD output,              512
        C_FIELD message,             576
        C_FIELD second_output,       32
        C_FIELD padding,             32
        C_FIELD sealed_result,       576
        C_FIELD key,                 3008
        C_FIELD twins,               5568
        C_FIELD slots,               21 * 1024
END_C_STRUCT

; The AES-CTR counter block of everything sealed under the operation key. No two plaintexts may
; share one. Step 0 seals nothing, so its number is free to name the result.
struc counter
.block                  resd 1
.serial                 resd 1          ; the engine's to choose
.entry                  resd 1          ; likewise; secret during a table look-up
.step                   resd 1          ; the step that wrote it
endstruc

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the engines share with C. Mirrors src/core/sealed_key.h and src/core/step.h.

; Secrets move between memory and registers in strips: four AES blocks, or two YMM registers.
BLOCK_BYTES             equ 16
STRIP_BYTES             equ 64

; enum rr_outcome
RR_MORE                 equ 0
RR_DONE                 equ 1
RR_NO_KEY               equ 3
RR_FAULT                equ 4
RR_BAD_TAG              equ 5

; enum rr_job
JOB_PROBE               equ 0
JOB_AUTHENTICATE        equ 1
JOB_PRIVATE_REJECTION   equ 3

; enum rr_purpose
PURPOSE_CHECK_VALUE     equ 1
PURPOSE_FILE_KEY_LOW    equ 2
PURPOSE_FILE_KEY_HIGH   equ 3
PURPOSE_OPERATION_KEY   equ 4

; enum rr_secret
SECRET_P                equ 0
SECRET_Q                equ 1
SECRET_DP               equ 2
SECRET_DQ               equ 3
SECRET_QINV             equ 4
SECRET_RR_P             equ 5
SECRET_RR_Q             equ 6
SECRET_END              equ 9
D_HASH_BYTES            equ 32

; Bits of rr_work.passed_checks. The result is released only when all are set.
PASSED_TAG              equ 1
PASSED_RANGE            equ 2           ; m < n
PASSED_MOD_P            equ 4           ; m^e = c mod p
PASSED_MOD_Q            equ 8
PASSED_ALL              equ 15

struc rr_key
                        resb 10
.prime_bytes            resw 1
                        resb 36
.salt                   resb 16
.e                      resb 32
.n:
endstruc

struc rr_work
.frame                  resq 1
.master_key             resq 1
.job                    resd 1
.passed_checks          resd 1
.rejection_blocks       resd 2
.check_value            resb 16
.nonce                  resb 16
.key                    resq 1          ; step_variables, in C: the step's arguments ...
.step                   resd 1
.prime_bytes            resd 1          ; ... a copy of the key's size class ...
.engine_variables       resb 176        ; ... and whatever public values the engine needs
.input                  resb 576
.output                 resb 512
.rejection_message      resb 576
.rejection_key          resb 64
.sealed_result          resb 576
.slots                  resb 28 * 1024
endstruc

; The AES-CTR counter block of everything sealed under the operation key. No two plaintexts may
; share one. Step 0 seals nothing, so its number is free to name the result.
struc counter
.block                  resd 1
.serial                 resd 1          ; the engine's to choose
.entry                  resd 1          ; likewise; secret during a table look-up
.step                   resd 1          ; the step that wrote it
endstruc

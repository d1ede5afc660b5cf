; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The MULX engine: 64-bit limbs in the GPR, MM and YMM registers.
; Needs AVX2, BMI2, ADX, AES-NI and PCLMULQDQ.

%include "rsa/step.inc"
%include "rsa/mulx/shared_steps.inc"
%include "rsa/mulx/table.inc"
%include "rsa/mulx/exponentiate.inc"
%include "rsa/mulx/schedule.inc"

RSA_ENGINE mulx, WIPE_MM

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; ECDSA on P-384. Needs AVX2, BMI2, AES-NI and PCLMULQDQ.

%define TABLE_FILE      "ec/p384_mulx.table"

%include "ec/ecdsa/p384.inc"
%include "ec/mulx/weierstrass.inc"
%include "ec/ecdsa/nonce.inc"
%include "ec/ecdsa/schedule.inc"

CURVE_ENGINE p384_mulx, WIPE_MM

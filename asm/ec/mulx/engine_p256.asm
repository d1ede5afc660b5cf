; SPDX-License-Identifier: MIT OR GPL-2.0-only
; ECDSA on P-256. Needs AVX2, BMI2, AES-NI and PCLMULQDQ.

%define TABLE_FILE      "ec/p256_mulx.table"

%include "ec/ecdsa/p256.inc"
%include "ec/mulx/weierstrass.inc"
%include "ec/ecdsa/nonce.inc"
%include "ec/ecdsa/schedule.inc"

CURVE_ENGINE p256_mulx, WIPE_MM

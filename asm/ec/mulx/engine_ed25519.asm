; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Ed25519. Needs AVX2, BMI2, AES-NI and PCLMULQDQ.

%define TABLE_FILE      "ec/ed25519_mulx.table"

%include "ec/ed25519/curve.inc"
%include "ec/mulx/edwards.inc"
%include "ec/ed25519/schedule.inc"

CURVE_ENGINE ed25519_mulx, WIPE_MM

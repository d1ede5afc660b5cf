; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Ed25519. Needs AVX-512F and IFMA besides what the MULX engine does.

%define TABLE_FILE      "ec/ed25519_ifma.table"

%include "ec/ed25519/curve.inc"
%include "ec/ifma/edwards.inc"
%include "ec/ed25519/schedule.inc"

CURVE_ENGINE ed25519_ifma, WIPE_MM_AND_AVX512

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; ECDSA on P-256. Needs AVX-512F and IFMA besides what the MULX engine does.

%define TABLE_FILE      "ec/p256_ifma.table"

%include "ec/ecdsa/p256.inc"
%include "ec/ifma/p256.inc"
%include "ec/ecdsa/nonce.inc"
%include "ec/ecdsa/schedule.inc"

CURVE_ENGINE p256_ifma, WIPE_MM_AND_AVX512

; SPDX-License-Identifier: MIT OR GPL-2.0-only
%define TABLE_FILE      "ec/p256_ifma.table"

%include "ec/ecdsa/p256.inc"
%include "ec/ifma/p256.inc"
%include "builds/known_nonce.inc"
%include "ec/ecdsa/schedule.inc"
%include "builds/probe.inc"

PROBE_FUNCTION p256_ifma
CURVE_ENGINE p256_ifma_known_nonce, WIPE_MM_AND_AVX512

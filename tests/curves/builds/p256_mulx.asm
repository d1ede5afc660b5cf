; SPDX-License-Identifier: MIT OR GPL-2.0-only
%define TABLE_FILE      "ec/p256_mulx.table"

%include "ec/ecdsa/p256.inc"
%include "ec/mulx/weierstrass.inc"
%include "builds/known_nonce.inc"
%include "ec/ecdsa/schedule.inc"
%include "builds/probe.inc"

PROBE_FUNCTION p256_mulx
CURVE_ENGINE p256_mulx_known_nonce, WIPE_MM

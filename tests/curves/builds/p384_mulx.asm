; SPDX-License-Identifier: MIT OR GPL-2.0-only
%define TABLE_FILE      "ec/p384_mulx.table"

%include "ec/ecdsa/p384.inc"
%include "ec/mulx/weierstrass.inc"
%include "builds/known_nonce.inc"
%include "ec/ecdsa/schedule.inc"
%include "builds/probe.inc"

PROBE_FUNCTION p384_mulx
CURVE_ENGINE p384_mulx_known_nonce, WIPE_MM

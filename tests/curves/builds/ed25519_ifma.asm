; SPDX-License-Identifier: MIT OR GPL-2.0-only
%define TABLE_FILE      "ec/ed25519_ifma.table"

%include "ec/ed25519/curve.inc"
%include "ec/ifma/edwards.inc"
%include "builds/probe.inc"

sign_at_once equ step_failed

PROBE_FUNCTION ed25519_ifma
END_CONSTANTS

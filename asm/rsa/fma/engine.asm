; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The FMA engine: the MULX engine, with an exponentiation on 52-bit limbs in floating point.
; Needs FMA as well as what MULX needs. This build runs AES on XMM registers only.

%include "rsa/fma/schedule.inc"

RSA_ENGINE fma_xmm, WIPE_MM

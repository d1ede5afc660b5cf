; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The AVX-512 IFMA engine's way in and out. See docs/ifma-engine.md.
;
; Read registers.inc first, for the number format; then montgomery.inc, columns.inc and
; normalise.inc, for the multiplication; then shape.inc, which includes the steps in their order.
; Mask registers hold secrets, but a secret mask never governs an instruction with a memory operand.

%include "rsa/ifma/size_classes.inc"

RSA_ENGINE ifma, WIPE_AVX512

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The AVX-512 IFMA engine's way in and out. See docs/ifma-engine.md.

%include "rsa/ifma/size_classes.inc"

RSA_ENGINE ifma, WIPE_AVX512

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the size classes' arithmetic is made of. Follows MULX's; shape.inc follows it, once for each.

; SIZED(name) is name_1024, or whatever PRIME_BITS is.
%define SIZED(name) name %+ _ %+ PRIME_BITS

%include "rsa/fma/limbs.inc"
%include "rsa/fma/products.inc"
%include "rsa/fma/carries.inc"
%include "rsa/fma/round_keys.inc"
%include "rsa/fma/sealing.inc"
%include "rsa/fma/boundary.inc"
%include "rsa/fma/table.inc"

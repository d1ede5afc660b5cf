; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The MULX engine's arithmetic, from limbs up to whole numbers.

%include "rsa/mulx/limbs.inc"
%include "rsa/mulx/passes.inc"
%include "rsa/mulx/resident.inc"
%include "rsa/mulx/slots.inc"
%include "rsa/mulx/stream.inc"
%include "rsa/mulx/streamed.inc"
%include "rsa/mulx/accumulator.inc"
%include "rsa/mulx/modular.inc"

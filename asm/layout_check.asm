; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Assembled with -f bin, this is a C file that compiles only if each layout.inc agrees with C.

        db      `#include "core/ec/request.h"\n#include "core/rsa/phases.h"\n#include "core/step.h"\n`
        db      `#include "core/seal.h"\n`

%define WRITE_ASSERTIONS
%include "common/layout.inc"
%include "rsa/layout.inc"
%include "ec/layout.inc"
%include "seal/layout.inc"

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The MULX engine. It has no arithmetic yet, so every operation ends in a fault.
%include "common/step.inc"

%macro WIPE_MM 0
%endmacro

ROUTINE engine_step
        jmp     release_result
END_ROUTINE

STEP_FUNCTION mulx, engine_step, WIPE_MM

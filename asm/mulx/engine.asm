; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The MULX engine. It has no arithmetic yet, so every step reports a fault.
global rr_mulx_step:function hidden, rr_mulx_exit_offset:data hidden
section .text
rr_mulx_step:
        mov     eax, 4
        ret
section .rodata
rr_mulx_exit_offset: dd 0
section .note.GNU-stack noalloc noexec nowrite progbits

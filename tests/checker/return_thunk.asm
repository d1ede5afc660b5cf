; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What the kernel builds of the engines return through, under the prefix that they are given here.
global kernel___x86_return_thunk:function hidden
section .text
kernel___x86_return_thunk:
        ret
section .note.GNU-stack noalloc noexec nowrite progbits

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The only code that touches the master key.

; FETCH_MASTER_KEY: xmm4-5 = the master key. Leaves nothing of it in rax.
%macro FETCH_MASTER_KEY 0
%ifdef RR_KERNEL
        mov     rax, dr0
        vmovq   xmm4, rax
        mov     rax, dr1
        vpinsrq xmm4, xmm4, rax, 1
        mov     rax, dr2
        vmovq   xmm5, rax
        mov     rax, dr3
        vpinsrq xmm5, xmm5, rax, 1
        xor     eax, eax
%else
        mov     rax, [work + rr_work.master_key]
        vmovdqu xmm4, [rax]
        vmovdqu xmm5, [rax + BLOCK_BYTES]
%endif
%endmacro

; NAME_PURPOSE: block = the 15 bytes of parameter, then the purpose. Uses eax.
%macro NAME_PURPOSE 3
%define %%block         %1              ; out    xmm
%define %%parameter     %2              ; in     xmm
%define %%purpose       %3              ; in     a PURPOSE_ constant
        mov     eax, %%purpose
        vpinsrb %%block, %%parameter, eax, 15
%endmacro

; derive_keys: checks the master key, and derives this step's keys from it
;
; Leaks      whether the master key matches the check value
;
; Register        Exit
; eax             RR_MORE, or RR_NO_KEY
; operation_key   in both lanes
; file_key        meaningless for JOB_PROBE
; ymm0-7          dirty
ROUTINE derive_keys
        vpxor   xmm0, xmm0, xmm0
        vpxor   xmm2, xmm2, xmm2
        cmp     dword [work + rr_work.job], JOB_PROBE
        je      .have_salt
        mov     rax, [work + rr_work.key]
        vmovdqu xmm2, [rax + rr_key.salt]
.have_salt:
        vmovdqu xmm1, [work + rr_work.nonce]
        NAME_PURPOSE xmm0, xmm0, PURPOSE_CHECK_VALUE
        NAME_PURPOSE xmm1, xmm1, PURPOSE_OPERATION_KEY
        NAME_PURPOSE xmm3, xmm2, PURPOSE_FILE_KEY_HIGH
        NAME_PURPOSE xmm2, xmm2, PURPOSE_FILE_KEY_LOW
        FETCH_MASTER_KEY
        call    aes_256
        vinserti128 operation_key, ymm1, xmm1, 1
        vinserti128 file_key, ymm2, xmm3, 1

        mov     eax, RR_NO_KEY
        vpxor   xmm0, xmm0, [work + rr_work.check_value]
        vptest  xmm0, xmm0
        VERDICT jnz, .done
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Where things are in a sealed RSA key.

; SECRET_OFFSET: offset = where a secret starts in the key's ciphertext.
%macro SECRET_OFFSET 2
%define %%offset        %1              ; out    32-bit GPR
%define %%secret        %2              ; in     a SECRET_ constant, or another 32-bit GPR
        RECALL  %%offset, rr_work.prime_bytes
        imul    %%offset, %%secret
        add     %%offset, D_HASH_BYTES
%endmacro

; exponent_bits: the length of the public exponent
;
; Register   Entry   Exit
; eax        -       that length, in bits
; rcx, rdx   -       public
ROUTINE exponent_bits
        mov     ecx, EXPONENT_BYTES
.next_limb:
        sub     ecx, 8
        RECALL  rdx, rr_work.key + rr_rsa_key.e + rcx
        bsr     rax, rdx
        jz      .next_limb
        lea     eax, [8 * rcx + rax + 1]
        RETURN
END_ROUTINE

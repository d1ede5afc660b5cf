; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Opens a sealed key: AES-256-GCM under the file key. No secret enters a GPR.

GCM_FIRST_DATA_COUNTER  equ 2           ; 0 gives the hash key, and 1 the tag's mask

CONSTANTS
gcm_reversed_bytes:     db 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
gcm_polynomial:         dq 1, 0xc200000000000000
gcm_counter_one:        dq 0, 1 << 56   ; big-endian; no file needs a second byte

; file_keystream: four blocks of GCM's keystream
;
; Register   Entry                      Exit
; eax        the first block's counter  unchanged
; file_key   secret                     unchanged
; xmm0-3     -                          the keystream
; xmm4-7     -                          dirty
ROUTINE file_keystream
        vmovd   xmm0, eax
        vpslldq xmm0, xmm0, 15
        vpaddb  xmm1, xmm0, [gcm_counter_one]
        vpaddb  xmm2, xmm1, [gcm_counter_one]
        vpaddb  xmm3, xmm2, [gcm_counter_one]
        vmovdqa xmm4, XMM(file_key)
        vextracti128 xmm5, file_key, 1
        jmp     aes_256
END_ROUTINE

; SECRET_OFFSET register, secret: register = where that SECRET_ starts in the key's ciphertext.
; `secret` is a constant or another 32-bit register.
%macro SECRET_OFFSET 2
        mov     %1, %2
        imul    %1, [work + rr_work.prime_bytes]
        add     %1, D_HASH_BYTES
%endmacro

; unseal_key_strip: decrypts 64 bytes of the key's secrets
;
; Requires   the tag check has passed
;
; Register   Entry                                      Exit
; edx        offset in the ciphertext, a block's start  unchanged
; file_key   secret                                     unchanged
; ymm0-1     -                                          the plaintext
; ymm2-7     -                                          dirty
; rax        -                                          public
ROUTINE unseal_key_strip
        lea     eax, [rdx + GCM_FIRST_DATA_COUNTER * BLOCK_BYTES]
        shr     eax, 4
        call    file_keystream
        JOIN_BLOCKS
        mov     eax, [work + rr_work.prime_bytes]
        lea     eax, [rdx + 2 * rax]
        add     rax, [work + rr_work.key]
        vpxor   ymm0, ymm0, [rax + rr_key.n]
        vpxor   ymm1, ymm1, [rax + rr_key.n + 32]
        RETURN
END_ROUTINE

; GHASH_BLOCK: hash = (hash + block) * key in GCM's field. All three are byte-reversed, and the key
; has been multiplied by x, which turns the reduction into two carry-less multiplications.
%macro GHASH_BLOCK 6
%define %%hash          %1              ; inout  xmm
%define %%block         %2              ; in     xmm; left dirty
%define %%key           %3              ; in     xmm
%define %%low           %4              ; dirty  xmm
%define %%middle        %5              ; dirty  xmm
%define %%fold          %6              ; dirty  xmm
        vpxor   %%block, %%block, %%hash
        vpclmulqdq %%low, %%block, %%key, 0x00
        vpclmulqdq %%middle, %%block, %%key, 0x01
        vpclmulqdq %%fold, %%block, %%key, 0x10
        vpclmulqdq %%hash, %%block, %%key, 0x11
        vpxor   %%middle, %%middle, %%fold
        GHASH_FOLD %%middle, %%low, %%fold
        GHASH_FOLD %%hash, %%middle, %%fold
%endmacro

; GHASH_FOLD upper, lower, scratch: reduces `lower` by 64 bits, into `upper`.
%macro GHASH_FOLD 3
        vpclmulqdq %3, %2, [gcm_polynomial], 0x10
        vpshufd %2, %2, 0x4e
        vpxor   %1, %1, %2
        vpxor   %1, %1, %3
%endmacro

; check_tag: authenticates the whole key
;
; Ensures    PASSED_TAG is recorded if the tag is right
; Leaks      whether it is
;
; Register        Exit
; eax             RR_MORE, or RR_BAD_TAG
; ymm0-7          dirty
; rcx, rdx, rsi   public
%define hash_key        xmm0
%define tag_mask        xmm1
%define hash            xmm2
%define block           xmm3
ROUTINE check_tag
        xor     eax, eax
        call    file_keystream

        vpshufb hash_key, hash_key, [gcm_reversed_bytes]
        vpshufd xmm4, hash_key, 0xff    ; times x: shift left, and reduce if the top bit was set
        vpsrad  xmm4, xmm4, 31
        vpand   xmm4, xmm4, [gcm_polynomial]
        vpsrlq  xmm5, hash_key, 63
        vpslldq xmm5, xmm5, 8
        vpsllq  hash_key, hash_key, 1
        vpxor   hash_key, hash_key, xmm4
        vpxor   hash_key, hash_key, xmm5

        ; The associated data and the ciphertext are adjacent, and whole blocks.
        mov     edx, [work + rr_work.prime_bytes]
        lea     edx, [rr_key.n + 2 * rdx]
        SECRET_OFFSET ecx, SECRET_END
        mov     rsi, [work + rr_work.key]
        lea     rax, [rsi + rdx]
        add     rax, rcx                ; the tag
        vpxor   hash, hash, hash
.next_block:
        vmovdqu block, [rsi]
        vpshufb block, block, [gcm_reversed_bytes]
        GHASH_BLOCK hash, block, hash_key, xmm4, xmm5, xmm6
        add     rsi, BLOCK_BYTES
        cmp     rsi, rax
        jb      .next_block
        vmovq   block, rcx              ; both lengths, in bits
        vpinsrq block, block, rdx, 1
        vpsllq  block, block, 3
        GHASH_BLOCK hash, block, hash_key, xmm4, xmm5, xmm6

        vpshufb hash, hash, [gcm_reversed_bytes]
        vpxor   hash, hash, tag_mask
        vpxor   hash, hash, [rax]
        mov     eax, RR_BAD_TAG
        vptest  hash, hash
        VERDICT jnz, .done
        or      dword [work + rr_work.passed_checks], PASSED_TAG
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE
%undef hash_key
%undef tag_mask
%undef hash
%undef block

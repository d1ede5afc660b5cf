; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Decrypts the sealed key in rr_work.key: AES-256-GCM's counter mode, under the file key.

GCM_FIRST_DATA_COUNTER  equ 2           ; 0 gives the hash key, and 1 the tag's mask

SHARED_BLOCK gcm_counter_one, 0, 1 << 56 ; big-endian; no file needs a second byte

; file_keystream: four blocks of GCM's keystream
;
; Register   Entry                      Exit
; eax        the first block's counter  unchanged
; file_key   secret                     unchanged
; xmm0-3     -                          the keystream, secret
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

; unseal_key_strip: decrypts 64 bytes of the key's secrets
;
; Requires   the tag check has passed
;
; Register   Entry                                      Exit
; edx        offset in the ciphertext, a block's start  unchanged
; file_key   secret                                     unchanged
; ymm0-1     -                                          the plaintext, secret
; ymm2-7     -                                          dirty
; rax        -                                          public
ROUTINE unseal_key_strip
        lea     eax, [rdx + GCM_FIRST_DATA_COUNTER * BLOCK_BYTES]
        shr     eax, 4
        call    file_keystream
        JOIN_BLOCKS
        RECALL  eax, rr_work.size_class
        lea     eax, [rdx + KEY_PUBLIC_BYTES(rax)]
        DECRYPT_TWINNED_STRIP rr_work.key + rax
        RETURN
END_ROUTINE

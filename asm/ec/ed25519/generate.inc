; SPDX-License-Identifier: MIT OR GPL-2.0-only
; A new Ed25519 key. Its seed is the first half of the new secret. The public key is made just as R
; is, by point_step, from the secret scalar in the nonce's slots.

TABLE   seed_padding                    ; the words that follow 32 bytes, to the end of their block
        WORDS   1 << 63, 0, 0, 8 * NUMBER_BYTES

; hash_new_seed: SHA-512 of the seed, from the master key on
;
; Register                   Entry   Exit
; ymm0-1                     -       the digest, secret
; operation_key, file_key    -       secret
; ymm2-10, mm0-7             -       dirty
; every GPR but `work`       -       dirty
ROUTINE hash_new_seed
        DERIVE_KEYS_AGAIN
        call    draw_new_secret
        LINE_TO_WORDS ymm0, ymm1, ymm0
        vmovdqa xmm2, [seed_padding]
        vpxor   xmm3, xmm3, xmm3
        vpxor   xmm4, xmm4, xmm4
        vpxor   xmm5, xmm5, xmm5
        vpxor   xmm6, xmm6, xmm6
        vmovdqa xmm7, [seed_padding + BLOCK_BYTES]
        FOR_STATE START_WORD
        call    sha512_compress
        jmp     sha512_digest
END_ROUTINE

; new_scalar_step: seals both copies of a
ROUTINE new_scalar_step
        REQUIRE_PASSED PASSED_NEW_SALT
        call    derive_checksum_key
        vpxor   checksum, checksum, checksum
%assign copy 0
%rep 2
        call    hash_new_seed
        CLAMP
        vpxor   xmm1, xmm1, xmm1
        mov     edx, NONCE_SLOT(copy, 0)
        call    seal_slot
  %assign copy copy + 1
%endrep
%undef copy
        call    verify_constants
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; encrypt_new_secrets: the ciphertext of the seed's hash and the seed
;
; Register   Entry   Exit
; ymm8-10    -       the ciphertext, secret
; others     -       as hash_new_seed leaves them
ROUTINE encrypt_new_secrets
        call    hash_new_seed
        vmovdqa ymm8, ymm0
        vmovdqa ymm9, ymm1
        call    draw_new_secret
        vmovdqa ymm10, ymm0
        mov     eax, GCM_FIRST_DATA_COUNTER
        call    file_keystream_strip
        vpxor   ymm8, ymm8, ymm0
        vpxor   ymm9, ymm9, ymm1
        mov     eax, GCM_FIRST_DATA_COUNTER + STRIP_BYTES / BLOCK_BYTES
        call    file_keystream_strip
        vpxor   ymm10, ymm10, ymm0
        RETURN
END_ROUTINE

; both_halves_step: publishes the public key, and the secrets' ciphertext
ROUTINE both_halves_step
        REQUIRE_PASSED PASSED_NEW_SALT | PASSED_POINT
        call    encrypt_new_secrets
        vmovdqa ymm11, ymm8
        vmovdqa ymm12, ymm9
        vmovdqa ymm13, ymm10
        call    encrypt_new_secrets
        mov     edx, POINT_SLOT(0)
        call    unseal_value
        vmovdqa ymm7, ymm0
        mov     edx, POINT_SLOT(1)
        call    unseal_value
        vmovdqa ymm2, ymm0
        call    verify_constants
        PUBLISH_LINE NEW_PUBLIC_HALF, ymm7, ymm2
        PUBLISH_LINE NEW_SECRETS, ymm11, ymm8
        PUBLISH_LINE NEW_SECRETS + LINE_BYTES, ymm12, ymm9
        PUBLISH_LINE NEW_SECRETS + 2 * LINE_BYTES, ymm13, ymm10
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

ROUTINE new_tag_step
        FINISH_NEW_KEY PASSED_NEW_SALT | PASSED_POINT
END_ROUTINE

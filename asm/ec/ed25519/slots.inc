; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Secrets between steps. A slot holds a strip and a message's checksum, and has a twin.
;
; The operation key cannot depend on a message that has not been read yet. So after a restarted step
; or a seed that repeats, the same key may seal the hash of another message. The counters therefore
; start from a tag of the plaintext, as in AES-GCM-SIV: no two plaintexts share one. They also name
; their place, so two copies that were never written do not unseal to the same thing.

; Everything exists in two copies, 0 and 1. A hash has two slots in each, which its steps write by
; turns, so that none overwrites its input. The last writes turn 0.
%define SLOT(number)                    rr_work.slots + rr_ed25519_slot_size * (number)
%define NONCE_SLOT(copy, turn)          SLOT(2 * (copy) + (turn))
%define CHALLENGE_SLOT(copy, turn)      SLOT(4 + 2 * (copy) + (turn))
%define POINT_SLOT(copy)                SLOT(8 + (copy))

%define checksum        xmm11
%define checksum_key    xmm12

TABLE   checksum_key_counter
        WORDS   SERIAL_CHECKSUM_KEY << 8 * counter.serial, 0

; derive_checksum_key: the key of GHASH, for the checksums and the tags
;
; Register        Entry    Exit
; operation_key   secret   unchanged
; checksum_key    -        secret
; ymm0-6          -        dirty
ROUTINE derive_checksum_key
        vmovdqa xmm0, [checksum_key_counter]
        call    keystream
        vmovdqa checksum_key, xmm0
        RETURN
END_ROUTINE

; SLOT_KEYSTREAM: ymm0-1 = the keystream of a field of the slot at edx. Uses ymm2-6 and rax.
%macro SLOT_KEYSTREAM 1
        lea     eax, [rdx + %1]
        vmovd   xmm2, eax
        vpslldq xmm2, xmm2, counter.serial
        RECALL_VECTOR xmm0, rdx + rr_ed25519_slot.tag, xmm1
        vpxor   xmm0, xmm0, xmm2
        call    keystream
%endmacro

; HASH_LINE: adds both lanes of a register to the GHASH in xmm0. Uses xmm1-4.
%macro HASH_LINE 1
        vmovdqa xmm1, XMM(%1)
        GHASH_BLOCK xmm0, xmm1, checksum_key, xmm2, xmm3, xmm4
        vextracti128 xmm1, %1, 1
        GHASH_BLOCK xmm0, xmm1, checksum_key, xmm2, xmm3, xmm4
%endmacro

; seal_slot
;
; The tag covers the slot's place. Otherwise both copies would publish the encryption of one block, and
; a flip in either would leave the right and the faulty output that differential fault analysis needs.
;
; Register                              Entry               Exit
; edx                                   the slot's offset   unchanged
; ymm0-1                                the strip, secret   dirty
; checksum, checksum_key, ymm15         secret              unchanged
; ymm2-8                                -                   dirty
; rax                                   -                   public
%define first_line      ymm7
%define second_line     ymm8
ROUTINE seal_slot
        vmovdqa first_line, ymm0
        vmovdqa second_line, ymm1
        vmovd   xmm0, edx
        vmovdqa xmm1, checksum
        GHASH_BLOCK xmm0, xmm1, checksum_key, xmm2, xmm3, xmm4
        HASH_LINE first_line
        HASH_LINE second_line
        call    keystream
        PUBLISH [work + rdx + rr_ed25519_slot.tag], xmm0
        PUBLISH [work + rdx + rr_ed25519_slot.tag + TWIN], xmm0

        SLOT_KEYSTREAM rr_ed25519_slot.value
        vpxor   ymm0, ymm0, first_line
        vpxor   ymm1, ymm1, second_line
        REMEMBER_VECTOR rdx + rr_ed25519_slot.value, ymm0
        REMEMBER_VECTOR rdx + rr_ed25519_slot.value + LINE_BYTES, ymm1
        SLOT_KEYSTREAM rr_ed25519_slot.checksum
        vpxor   xmm0, xmm0, checksum
        REMEMBER_VECTOR rdx + rr_ed25519_slot.checksum, xmm0
        RETURN
END_ROUTINE
%undef first_line
%undef second_line

; unseal_value: a slot's strip
;
; Register        Entry               Exit
; edx             the slot's offset   unchanged
; operation_key   secret              unchanged
; ymm0-1          -                   the strip, secret
; ymm2-6          -                   dirty
; rax             -                   public
ROUTINE unseal_value
        SLOT_KEYSTREAM rr_ed25519_slot.value
        DECRYPT_TWINNED_STRIP rdx + rr_ed25519_slot.value
        RETURN
END_ROUTINE

; unseal_checksum: as unseal_value, but gives the slot's checksum, in xmm0
ROUTINE unseal_checksum
        SLOT_KEYSTREAM rr_ed25519_slot.checksum
        RECALL_VECTOR xmm1, rdx + rr_ed25519_slot.checksum, xmm2
        vpxor   xmm0, xmm0, xmm1
        RETURN
END_ROUTINE

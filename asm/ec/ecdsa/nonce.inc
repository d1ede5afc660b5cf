; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The nonce k: 512 bits of a PRF of the seed and of z, reduced mod the order.
;
; The PRF is four CBC-MACs under AES-256, of a message of fixed length: a block of the seed and the
; MAC's number, and then all of z. Its key comes from the master key and the salt. So a restarted
; step or a seed that repeats can repeat k only in the very same signature.

TABLE   mac_numbers
        WORDS   0, 1 << 56, 0, 2 << 56, 0, 3 << 56

%define nonce_key       element3

; ENCRYPT_MACS: encrypts xmm0-3 under nonce_key. Uses xmm4-7.
%macro ENCRYPT_MACS 0
        vmovdqa xmm4, XMM(nonce_key)
        vmovdqa xmm5, TOP(nonce_key)
        call    aes_256
%endmacro

; derive_k
;
; Register      Entry    Exit
; file_key      secret   unchanged
; accumulator   -        k, secret
; element0-3    -        dirty
ROUTINE derive_k
        mov     eax, COUNTER_NONCE_KEY
        call    file_keystream
        vmovdqa XMM(nonce_key), xmm0
        vmovdqa TOP(nonce_key), xmm1

        RECALL_VECTOR xmm0, rr_work.seed, xmm1
        vpxor   xmm1, xmm0, [mac_numbers]
        vpxor   xmm2, xmm0, [mac_numbers + BLOCK_BYTES]
        vpxor   xmm3, xmm0, [mac_numbers + 2 * BLOCK_BYTES]
        ENCRYPT_MACS
%assign z_offset 0
%rep NUMBER_BYTES / BLOCK_BYTES
        RECALL_VECTOR xmm4, rr_work.input + z_offset, xmm5
        AES_ROUND vpxor, xmm4
        ENCRYPT_MACS
  %assign z_offset z_offset + BLOCK_BYTES
%endrep
        JOIN_BLOCKS
        jmp     reduce_strip
END_ROUTINE
%undef nonce_key

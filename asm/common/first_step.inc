; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Step 0: takes a copy of the sealed key, authenticates that, and derives the operation's nonce.
; Later steps read only the copy. No secret enters a GPR.

SHARED_BLOCK gcm_reversed_bytes, 0x08090a0b0c0d0e0f, 0x0001020304050607
SHARED_BLOCK gcm_polynomial, 1, 0xc200000000000000

; copy_key: sets rr_work.key and rr_work.size_class
;
; The size is not yet authenticated, so it is only made to fit. A wrong one fails the tag.
;
; Register         Entry            Exit
; rdi              the sealed key   unchanged
; rax, rcx, xmm0   -                public
ROUTINE copy_key
        READ_SIZE_CLASS
        REMEMBER rr_work.size_class, eax
        lea     ecx, [KEY_PUBLIC_BYTES(rax) + TAG_BYTES]
        lea     eax, [KEY_SECRET_BYTES(rax)]
        add     eax, ecx
        xor     ecx, ecx
.next_block:
        vmovdqu xmm0, [rdi + rcx]
        REMEMBER_VECTOR rr_work.key + rcx, xmm0
        add     ecx, BLOCK_BYTES
        cmp     ecx, eax
        jb      .next_block
        RETURN
END_ROUTINE

; GHASH_FOLD: reduces `lower` by 64 bits, into `upper`.
%macro GHASH_FOLD 3
%define %%upper         %1              ; inout  xmm
%define %%lower         %2              ; in     xmm; left dirty
%define %%scratch       %3              ; dirty  xmm
        vpclmulqdq %%scratch, %%lower, [gcm_polynomial], 0x10
        vpshufd %%lower, %%lower, 0x4e
        vpxor   %%upper, %%upper, %%lower
        vpxor   %%upper, %%upper, %%scratch
%endmacro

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

%define hash_key        xmm0
%define tag_mask        xmm1
%define hash            xmm2
%define block           xmm3

; begin_gcm: the two values that every tag under the file key needs
;
; Register   Name       Entry    Exit
; ymm14      file_key   secret   unchanged
; xmm0       hash_key   -        secret; as GHASH_BLOCK takes it
; xmm1       tag_mask   -        secret
; xmm2-7     -          -        dirty
; rax        -          -        public
ROUTINE begin_gcm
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
        RETURN
END_ROUTINE

; gcm_tag: the tag of some associated data and the ciphertext after it, both whole blocks of rr_work
;
; Register   Name       Entry                          Exit
; esi        -          the associated data's offset   the offset past the ciphertext
; edx, ecx   -          their lengths, in bytes        unchanged
; xmm0       hash_key   secret                         unchanged
; xmm1       tag_mask   secret                         unchanged
; xmm2       hash       -                              the tag, secret
; xmm3-6     -          -                              dirty
; rax        -          -                              public
ROUTINE gcm_tag
        lea     eax, [rsi + rdx]
        add     eax, ecx
        vpxor   hash, hash, hash
.next_block:
        RECALL_VECTOR block, rsi, xmm4
        vpshufb block, block, [gcm_reversed_bytes]
        GHASH_BLOCK hash, block, hash_key, xmm4, xmm5, xmm6
        add     esi, BLOCK_BYTES
        cmp     esi, eax
        jb      .next_block
        vmovq   block, rcx              ; both lengths, in bits
        vpinsrq block, block, rdx, 1
        vpsllq  block, block, 3
        GHASH_BLOCK hash, block, hash_key, xmm4, xmm5, xmm6
        vpshufb hash, hash, [gcm_reversed_bytes]
        vpxor   hash, hash, tag_mask
        RETURN
END_ROUTINE

; check_tag: authenticates the whole of rr_work.key
;
; Ensures    PASSED_TAG is recorded if the tag is right
; Leaks      whether it is
;
; Register        Name       Entry    Exit
; xmm0            hash_key   secret   unchanged
; xmm1            tag_mask   secret   unchanged
; eax             -          -        RR_MORE, or RR_BAD_TAG
; xmm2-6          -          -        dirty
; rcx, rdx, rsi   -          -        public
ROUTINE check_tag
        mov     esi, rr_work.key
        RECALL  edx, rr_work.size_class
        lea     edx, [KEY_PUBLIC_BYTES(rdx)]
        RECALL  ecx, rr_work.size_class
        lea     ecx, [KEY_SECRET_BYTES(rcx)]
        call    gcm_tag
        RECALL_VECTOR block, rsi, xmm4
        vpxor   hash, hash, block
        mov     eax, RR_BAD_TAG
        vptest  hash, hash
        VERDICT jnz, .done
        or      dword [work + rr_work.passed_checks], PASSED_TAG
        mov     eax, RR_MORE
.done:
        RETURN
END_ROUTINE

; derive_nonce: rr_work.nonce = AES(the seed's key, the file key's tag of the seed and the input)
;
; So a random generator that repeats, as after a snapshot, repeats an operation key only for the same
; key and input, and then the operation seals the same values again.
;
; Register             Name            Entry            Exit
; xmm0                 hash_key        secret           dirty
; xmm1                 tag_mask        secret           dirty
; ymm15                operation_key   the seed's key   unchanged
; ymm2-6               -               -                dirty
; rax, rcx, rdx, rsi   -               -                public
%if rr_work.seed + BLOCK_BYTES != rr_work.input
  %error "the seed must lie just before the input"
%endif
ROUTINE derive_nonce
        mov     esi, rr_work.seed
        RECALL  edx, rr_work.size_class
        lea     edx, [BLOCK_BYTES + INPUT_BYTES(rdx)]
        xor     ecx, ecx
        call    gcm_tag
        vmovdqa xmm0, hash
        call    keystream
        PUBLISH [work + rr_work.nonce], xmm0
        PUBLISH [work + rr_work.nonce + TWIN], xmm0
        RETURN
END_ROUTINE

%undef hash_key
%undef tag_mask
%undef hash
%undef block

; first_step: as much of this file's work as the job needs
;
; Register           Entry                           Exit
; rdi                the sealed key, unless probing  unchanged
; eax                -                               the step's outcome
; ymm0-7, ymm14-15   -                               dirty
; rcx, rdx, rsi, r8  -                               public
%define job             r8d
ROUTINE first_step
        RECALL  job, rr_work.job
        cmp     job, JOB_PROBE
        je      .derive
        call    copy_key
.derive:
        RECALL_VECTOR xmm1, rr_work.seed, xmm2
        NAME_PURPOSE xmm1, xmm1, PURPOSE_SEED_KEY
        call    derive_keys_from
        cmp     eax, RR_MORE
        jne     .done
        cmp     job, JOB_PROBE
        je      .job_done

        call    begin_gcm
%ifdef GENERATING_JOB
        cmp     job, GENERATING_JOB
        je      choose_salt
%endif
        call    check_tag
        cmp     eax, RR_MORE
        jne     .done
        cmp     job, JOB_AUTHENTICATE
        je      .job_done

        call    derive_nonce
%ifdef REST_OF_FIRST_STEP
        jmp     REST_OF_FIRST_STEP
%else
        mov     eax, RR_MORE
        RETURN
%endif
.job_done:
        mov     eax, RR_DONE
.done:
        RETURN
END_ROUTINE
%undef job

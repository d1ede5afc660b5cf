; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Passes over an operand that is unsealed as it is needed.
;
; AES is one long chain of dependent instructions that leaves the integer units idle, and the CPU
; cannot look far enough ahead to overlap it with a pass. So the two are interleaved here: while four
; rows consume one half of INCOMING, the other half is unsealed. A pass with its unsealing then takes
; about three quarters of the time that the two take in turn.

%assign INCOMING        0               ; where unseal_strip puts a strip, too
%define first_block     ymm2
%define second_block    xmm3
%define round_key       xmm5

; Public variables of the routine that streams. Passes need every GPR, so they are on the stack.
;
; A pass has no time to verify what it reads; the routine does that once, before it seals its result.
; Nor need these two have twins. They differ by a multiple of three, which no power of two is, so
; after a flip in either they fail to meet.
struc stream
.next                   resq 1          ; the strip after the one that this pass consumes
.end                    resq 1          ; just past the operand
endstruc

%if sealed_size % 3
  %error "a flipped pointer could land on another strip"
%endif

; AIM_STREAM: starts a stream whose first strip is in registers already
;
; Register   Entry                       Exit
; rax        the first strip to stream   unchanged
; rcx        the operand's slot          public
%macro AIM_STREAM 1
%assign %%strips        %1              ; in the operand
        add     rcx, %%strips * sealed_size
        mov     [rsp + stream.end], rcx
        lea     rcx, [rax + sealed_size]
        mov     [rsp + stream.next], rcx
%endmacro

; OPEN_STREAM: AIM_STREAM, and unseals the first strip whole, into INCOMING.
%macro OPEN_STREAM 1
%assign %%strips        %1              ; in the operand
        AIM_STREAM %%strips
        call    unseal_strip
%endmacro

; ADVANCE_STREAM: moves to the next strip. Uses rax.
%macro ADVANCE_STREAM 1
%define %%at_end        %1              ; where to jump if there is none; ZF is then set if all is well
        mov     rax, [rsp + stream.next]
        cmp     rax, [rsp + stream.end]
        jae     %%at_end
        add     rax, sealed_size
        mov     [rsp + stream.next], rax
%endmacro

; With these, AESENCLAST leaves the key schedule's new word in words 0 and 2, and zeros in the others.
; The bytes are placed for ShiftRows to gather, and SubBytes turns a zero into 0x63.
CONSTANTS
last_word_to_even_words: times 2 db 13, -1, 15, -1, -1, 14, -1, 12
even_round_constants:   dd 0x01, 0x63636363, 0x01, 0x63636363
                        dd 0x04, 0x63636363, 0x04, 0x63636363
                        dd 0x10, 0x63636363, 0x10, 0x63636363
                        dd 0x40, 0x63636363, 0x40, 0x63636363
                        dd 0x1b, 0x63636363, 0x1b, 0x63636363

; TWO_BLOCK_ROUND: one round of first_block and second_block.
%macro TWO_BLOCK_ROUND 2
%define %%round         %1              ; vpxor, vaesenc or vaesenclast
%define %%key           %2              ; in     xmm
        %%round XMM(first_block), XMM(first_block), %%key
        %%round second_block, second_block, %%key
%endmacro

; TWO_BLOCK_ROUNDS: some of AES-128's ten rounds, with their keys. Uses `lane` too.
;
; The keys come two at a time from a stem, as the FMA engine's round_keys.inc explains. That saves
; four instructions in fourteen.
%macro TWO_BLOCK_ROUNDS 3
%assign %%round         %1              ; the first, from 0; even
%assign %%count         %2              ; even
%define %%scratch       %3              ; dirty  xmm
%rep %%count / 2
        vpshufb lane, round_key, [last_word_to_even_words]
        vaesenclast lane, lane, [even_round_constants + BLOCK_BYTES * (%%round / 2)]
        vpslldq %%scratch, round_key, 8
        vpxor   round_key, round_key, %%scratch
        vpxor   round_key, round_key, lane              ; the stem
        vpslldq %%scratch, round_key, 4
        vpxor   %%scratch, %%scratch, round_key
        vpshufb lane, %%scratch, [aes_rotated_last_word]
        vaesenclast lane, lane, [aes_round_constants + BLOCK_BYTES * (%%round + 1)]
        TWO_BLOCK_ROUND vaesenc, %%scratch
        vpxor   round_key, round_key, lane
  %if %%round < 8
        TWO_BLOCK_ROUND vaesenc, round_key
  %else
        TWO_BLOCK_ROUND vaesenclast, round_key
  %endif
  %assign %%round %%round + 2
%endrep
%endmacro

; ROWS_WHILE_UNSEALING: half of a pass. Rows 0-3 unseal the upper half of the current strip into
; ymm1, and rows 4-7 the lower half of the next strip into ymm0. Leaves ymm2-5 dirty too.
%macro ROWS_WHILE_UNSEALING 3+
%assign %%first         %1              ; 0 or 4
%define %%scratch       %2              ; dirty  an xmm that these rows leave alone
%define %%row           %3              ; the rows' macro, and its arguments after the first
%if %%first == 0
  %define %%strip rax - sealed_size
  %assign %%half 1
%else
  %define %%strip rax
  %assign %%half 0
%endif
        mov     rax, [rsp + stream.next]
        vextracti128 round_key, operation_key, 1
        vmovdqu XMM(first_block), [%%strip + sealed.counter]
%if %%half
        vpaddd  XMM(first_block), XMM(first_block), [counter_block_2]
%endif
        vpaddd  second_block, XMM(first_block), [counter_block_1]
        TWO_BLOCK_ROUND vpxor, round_key
        TWO_BLOCK_ROUNDS 0, 4, %%scratch
        FOR_SOME_LIMBS %%first, 1, %%row
        TWO_BLOCK_ROUNDS 4, 4, %%scratch
        FOR_SOME_LIMBS %%first + 1, 1, %%row
        TWO_BLOCK_ROUNDS 8, 2, %%scratch
        FOR_SOME_LIMBS %%first + 2, 2, %%row    ; these two pass a limb through `lane`
        mov     rax, [rsp + stream.next]
        vinserti128 first_block, first_block, second_block, 1
        vpxor   ymm%[%%half], first_block, [%%strip + 32 * %%half]
%endmacro

; LAST_ROWS: rows 4-7, which unseal only if a pass follows.
%macro LAST_ROWS 2+
%define %%scratch       %1              ; as for ROWS_WHILE_UNSEALING
%define %%row           %2
        mov     rax, [rsp + stream.next]
        cmp     rax, [rsp + stream.end]
        jb      %%unsealing
        FOR_SOME_LIMBS 4, 4, %%row
        jmp     %%done
%%unsealing:
        ROWS_WHILE_UNSEALING 4, %%scratch, %%row
%%done:
%endmacro

; OPENING_PASS: the pass after OPEN_STREAM, if another follows.
%macro OPENING_PASS 2+
%define %%scratch       %1              ; as for ROWS_WHILE_UNSEALING
%define %%row           %2
        FOR_SOME_LIMBS 0, 4, %%row
        ROWS_WHILE_UNSEALING 4, %%scratch, %%row
%endmacro

; STREAMING_PASS: the PRODUCT_PASS that follows ADVANCE_STREAM, with INCOMING as its multipliers.
%macro STREAMING_PASS 2
%assign %%out           %1              ; out    strip
%assign %%addend        %2              ; in     strip; consumed
        ROWS_WHILE_UNSEALING 0, xmm1, PRODUCT_ROW, %%out, %%addend, INCOMING, consume
        LAST_ROWS xmm0, PRODUCT_ROW, %%out, %%addend, INCOMING, consume
%endmacro

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Sealed blocks. A block's keystream is made in one batch where registers allow, since each batch
; costs a key schedule.
;
; The counter to seal with is in an MM register, and is never read back from memory: no flipped
; bit there can make it repeat. The copy beside the ciphertext only unseals.
;
; A macro that finds its sealed block at rsi or rdi takes any other address as a last parameter.

struc sealed_block
.counter                resb BLOCK_BYTES
.check                  resb BLOCK_BYTES        ; makes the XOR of all the 16-byte pieces zero
.ciphertext             resb 5 * 32
endstruc

NUMBER_BYTES            equ 2 * sealed_block_size

CONSTANTS
block_counters:
%assign block_counter 0
%rep 14                                 ; for the longest block, which is by_phases.inc's modulus
                        dd block_counter, 0, 0, 0
  %assign block_counter block_counter + 1
%endrep
one_serial:             dd 0, 1
; Spreads counter_mm over a counter. An index of -1 gives a zero.
counter_from_mm:        times 2 db -1, -1, -1, -1, 4, 5, 6, 7, 0, 1, -1, -1, 2, 3, -1, -1

; BEGIN_COUNTERS: for this step. Entry 0 is left to MULX's slots. Uses rax.
%macro BEGIN_COUNTERS 0
        RECALL  eax, rr_work.step
        shl     eax, 16
        movq    counter_mm, rax
        NEXT_ENTRY_COUNTERS
%endmacro

; NEXT_ENTRY_COUNTERS: moves on to the first counter of the next entry. Uses rax.
%macro NEXT_ENTRY_COUNTERS 0
        movq    rax, counter_mm
        inc     eax                     ; which also clears the serial
        movq    counter_mm, rax
%endmacro

; LAST_COUNTER ymm: the counter that was taken last, in both lanes. Uses rax.
%macro LAST_COUNTER 1
        movq    rax, counter_mm
        SPREAD_COUNTER %1
%endmacro

; SPREAD_COUNTER ymm: both lanes = the counter that rax holds in counter_mm's form.
%macro SPREAD_COUNTER 1
        vmovq   XMM(%1), rax
        vpbroadcastq %1, XMM(%1)
        vpshufb %1, %1, [counter_from_mm]
%endmacro

; TAKE_COUNTER ymm: a fresh counter, in both lanes and in the sealed block at rdi. Uses rax.
%macro TAKE_COUNTER 1-2 rdi
        movq    rax, counter_mm
        add     rax, [one_serial]
        movq    counter_mm, rax
        SPREAD_COUNTER %1
        vmovdqa [%2 + sealed_block.counter], XMM(%1)
%endmacro

; Which of a sealed block's vectors BLOCK_KEYSTREAM starts with. Whoever changes it sets it back.
%assign FIRST_OF_KEYSTREAM 0

; SECOND_ROUND(pair): that round's instruction.
%define SECOND_ROUND(pair) %cond(pair < 5, vaesenc, vaesenclast)

; TWO_AES_ROUNDS state, first key, second key, pair: the state is an XMM register, unless there is VAES.
%macro TWO_AES_ROUNDS 4
        vaesenc %1, %1, KEY_SIZED(%2)
        SECOND_ROUND(%4) %1, %1, KEY_SIZED(%3)
%endmacro

; BEGIN_KEYSTREAM block, vectors, stem, counter: round 0, and the first stem. Leaves the counter dirty.
%macro BEGIN_KEYSTREAM 4
        FIRST_STEM %3, %{1}_0, %{1}_1
        vpxor   %4, %4, %{1}_0
%assign %%r 0
%rep %2
        vpxor   %{1}_%[%%r], %4, [block_counters + 32 * (FIRST_OF_KEYSTREAM + %%r)]
  %assign %%r %%r + 1
%endrep
%endmacro

; BLOCK_KEYSTREAM: may use rdx, but touches no other GPR and no flag.
;
; Without VAES a register's lanes must part for AES, so they take two rounds each time.
%macro BLOCK_KEYSTREAM 5-7 none, 0
%assign %%vectors       %2              ; out    that many registers of the block named first
%define %%key           %3              ; dirty  ymm
%define %%word          %4              ; in     ymm, the counter in both lanes; left dirty
%define %%scratch       %5              ; dirty  ymm
%assign %%parted        %7              ; dirty  that many registers of the block named sixth. Without
                                        ;        VAES, as many upper lanes stay there from start to end
%ifdef FMA_VAES
  %assign %%parted 0
%endif
        BEGIN_KEYSTREAM %1, %%vectors, %%key, %%word
%assign %%r 0
%rep %%parted
        vextracti128 XMM(%{6}_%[%%r]), %{1}_%[%%r], 1
  %assign %%r %%r + 1
%endrep
%assign %%pair 1
%rep 5
        FIND_STEM %%key, %%pair, %%scratch, %%word
        FIRST_KEY %%word, %%key
        SECOND_KEY %%key, %%word, %%pair, %%scratch
  %assign %%r 0
  %rep %%vectors
    %xdefine %%state %{1}_%[%%r]
    %if %%r < %%parted
        TWO_AES_ROUNDS XMM(%%state), %%word, %%key, %%pair
        TWO_AES_ROUNDS XMM(%{6}_%[%%r]), %%word, %%key, %%pair
    %elifdef FMA_VAES
        TWO_AES_ROUNDS %%state, %%word, %%key, %%pair
    %else
        vextracti128 XMM(%%scratch), %%state, 1
        TWO_AES_ROUNDS XMM(%%state), %%word, %%key, %%pair
        TWO_AES_ROUNDS XMM(%%scratch), %%word, %%key, %%pair
        vinserti128 %%state, %%state, XMM(%%scratch), 1
    %endif
    %assign %%r %%r + 1
  %endrep
  %assign %%pair %%pair + 1
%endrep
%assign %%r 0
%rep %%parted
        vinserti128 %{1}_%[%%r], %{1}_%[%%r], XMM(%{6}_%[%%r]), 1
  %assign %%r %%r + 1
%endrep
%endmacro

; AES_ROUND_OF_BLOCK instruction, block, vectors, key, scratch: the scratch is for lanes that must part.
%macro AES_ROUND_OF_BLOCK 5
%assign %%r 0
%rep %3
  %xdefine %%state %{2}_%[%%r]
  %ifdef FMA_VAES
        %1      %%state, %%state, %4
  %else
        vextracti128 XMM(%5), %%state, 1
        %1      XMM(%%state), XMM(%%state), XMM(%4)
        %1      XMM(%5), XMM(%5), XMM(%4)
        vinserti128 %%state, %%state, XMM(%5), 1
  %endif
  %assign %%r %%r + 1
%endrep
%endmacro

; BLOCK_KEYSTREAM without the scratch register. That costs little with VAES; without it, the lanes
; part for every round.
%macro BLOCK_KEYSTREAM 4
%define %%key           %3
%define %%word          %4
        BEGIN_KEYSTREAM %1, %2, %%key, %%word
%assign %%pair 1
%rep 5
        FIND_STEM %%key, %%pair, %%word
  %ifdef FMA_VAES
        FIRST_KEY %%word, %%key
        AES_ROUND_OF_BLOCK vaesenc, %1, %2, %%word, none
        SECOND_KEY %%key, %%word, %%pair, %%word
  %else                                 ; the first key takes the stem's place
        SHIFT_KEY %%word, %%key, 1
        XOR_KEY %%key, %%word
        AES_ROUND_OF_BLOCK vaesenc, %1, %2, %%key, %%word
        SUBSTITUTE %%word, %%key, 2 * %%pair, first_column
        XOR_KEY %%key, %%word
        SHIFT_KEY %%word, %%key, 1
        XOR_KEY %%key, %%word
        SHIFT_KEY %%word, %%key, 2
        XOR_KEY %%key, %%word
  %endif
        AES_ROUND_OF_BLOCK SECOND_ROUND(%%pair), %1, %2, %%key, %%word
  %assign %%pair %%pair + 1
%endrep
%endmacro

; APPLY_CIPHERTEXT block, vectors: turns keystream into what is sealed at rsi.
%macro APPLY_CIPHERTEXT 2-3 rsi
%assign %%r 0
%rep %2
        vpxor   %{1}_%[%%r], %{1}_%[%%r], [%3 + sealed_block.ciphertext + 32 * %%r]
  %assign %%r %%r + 1
%endrep
%endmacro

; VERIFY_BLOCK two scratch registers: ends the step unless the sealed block at rsi is as it was stored.
; It follows the reads that it vouches for: a bit that had flipped by then is still flipped.
%macro VERIFY_BLOCK 2-3 rsi
        vmovdqa %1, [%3]
%assign %%r 0
%rep SEALED_VECTORS
        vpxor   %1, %1, [%3 + sealed_block.ciphertext + 32 * %%r]
  %assign %%r %%r + 1
%endrep
        vextracti128 XMM(%2), %1, 1
        vpxor   XMM(%1), XMM(%1), XMM(%2)
        vptest  XMM(%1), XMM(%1)
        jnz     step_failed
%endmacro

; STORE_CHECK: completes the sealed block at the address that comes last. Uses rax.
; The check takes the counter from its register, and so owes nothing to memory.
%macro STORE_CHECK 4
%define %%sum           %1              ; in     ymm, the XOR of the ciphertext's vectors; left dirty
%define %%upper         %2              ; dirty  ymm
%define %%counter       %3              ; dirty  ymm
        movq    rax, counter_mm
        vmovq   XMM(%%counter), rax
        vpshufb XMM(%%counter), XMM(%%counter), [counter_from_mm]
        vextracti128 XMM(%%upper), %%sum, 1
        vpxor   XMM(%%sum), XMM(%%sum), XMM(%%counter)
        vpxor   XMM(%%sum), XMM(%%sum), XMM(%%upper)
        vmovdqa [%4 + sealed_block.check], XMM(%%sum)
%endmacro

; STORE_CIPHERTEXT block: completes the sealed block at rdi. Leaves the block and rax dirty.
%macro STORE_CIPHERTEXT 1-2 rdi
%assign %%r 0
%rep SEALED_VECTORS
        vmovdqa [%2 + sealed_block.ciphertext + 32 * %%r], %{1}_%[%%r]
  %if %%r
        vpxor   %{1}_0, %{1}_0, %{1}_%[%%r]
  %endif
  %assign %%r %%r + 1
%endrep
        STORE_CHECK %{1}_0, %{1}_1, %{1}_2, %2
%endmacro

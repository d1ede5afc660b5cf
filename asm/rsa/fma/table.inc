; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Look-ups in the window table, whose entry i is the base to the power i. Entries' counters differ
; only in counter.entry, so a look-up can compute the counter of an entry without reading it.

CONSTANTS
table_indices:
%assign table_index 0
%rep TABLE_ENTRIES + 1                  ; the last ends the loop
                        times 8 dd table_index
  %assign table_index table_index + 1
%endrep

; ENTRY_COUNTER ymm: the counter of the chosen entry's block, in both lanes. Uses rax.
; rsi points to that block of entry 0, here and below.
%macro ENTRY_COUNTER 1
        movq    rax, index_mm
        vmovd   XMM(%1), eax
        vpslldq XMM(%1), XMM(%1), counter.entry
        vpaddd  XMM(%1), XMM(%1), [rsi + sealed_block.counter]
        vinserti128 %1, %1, XMM(%1), 1
%endmacro

; APPLY_ENTRY: turns keystream into the chosen entry's block. Uses rax and rsi.
;
; Reads that block of every entry and keeps one by masking, so the index chooses no address.
%macro APPLY_ENTRY 4
%define %%index         %2              ; dirty  ymm
%define %%mask          %3              ; dirty  ymm
%define %%offer         %4              ; dirty  ymm
%assign %%unrolled 4
        movq    rax, index_mm
        vmovd   XMM(%%index), eax
        vpbroadcastd %%index, XMM(%%index)
        lea     rax, [table_indices]
%%next_entries:
%assign %%entry 0
%rep %%unrolled
        vpcmpeqd %%mask, %%index, [rax + 32 * %%entry]
  %assign %%r 0
  %rep SEALED_VECTORS
        vpand   %%offer, %%mask, [rsi + NUMBER_BYTES * %%entry + sealed_block.ciphertext + 32 * %%r]
        vpxor   %{1}_%[%%r], %{1}_%[%%r], %%offer
    %assign %%r %%r + 1
  %endrep
  %assign %%entry %%entry + 1
%endrep
        add     rsi, NUMBER_BYTES * %%unrolled
        sub     rax, -32 * %%unrolled
        cmp     dword [rax], TABLE_ENTRIES
        jb      %%next_entries
%endmacro

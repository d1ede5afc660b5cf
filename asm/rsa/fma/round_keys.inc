; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The key schedule, two rounds at a time.
;
; Rounds 2i - 1 and 2i are pair i. The pair's *stem* is its second key but for that key's S-boxes, so
; each word of the stem is the XOR of the first key's words up to there. The stem is a short way from
; the key before it, and from both of its own: ten instructions in all, where two rounds take fourteen.
;
; A block's keystream waits for the schedule, which is one chain of slow links. A stem that is kept in
; a spare register cuts the chain, and the CPU works on the pieces side by side. Each size class says
; which pair's stem, or NO_KEY, it keeps in each of three places:
;
; KEY_IN_LANE    the lower lane of operation_key, where MULX's notes were
; KEY_IN_MM0     mm0 and mm1
; KEY_IN_MM2     mm2 and mm3
;
; A class that is CROWDED has no vector to spare, even for the operation key. It keeps the first stem,
; and derives the key from that. MM registers are slow to read, so it has a copy of mm0-3 in r12-r15,
; which whoever borrows them restores. KEYS_IN_GPRS says whether the code may read that copy.
;
; Keys and stems are as secret as the operation key. The macros take them as YMM registers: with VAES
; they fill both lanes, and otherwise the lower.

%assign NO_KEY -1
%define IS_KEPT(pair) ((pair) == KEY_IN_LANE || (pair) == KEY_IN_MM0 || (pair) == KEY_IN_MM2)

; KEY_SIZED(ymm): as much of that register as a round key needs.
%ifdef FMA_VAES
  %define KEY_SIZED(register) register
%else
  %define KEY_SIZED(register) XMM(register)
%endif

; SUBSTITUTION name, columns: the constants by which SUBSTITUTE fills those columns, given as bits.
; The bytes are placed for ShiftRows to gather. SubBytes turns the other columns' zeros into 0x63.
%macro SUBSTITUTION 2
%1:
%assign %%i 0
%rep 32
  %assign %%row %%i % 4
  %assign %%column (%%i / 4 + 4 - %%row) % 4
        db      %2 >> %%column & 1 ? 12 + (%%row + 1) % 4 : -1
  %assign %%i %%i + 1
%endrep
%assign %%constant 1
%rep 10
  %assign %%i 0
  %rep 8
        dd      %2 >> %%i % 4 & 1 ? %%constant : 0x63636363
    %assign %%i %%i + 1
  %endrep
  %assign %%constant (%%constant << 1) ^ (%%constant >> 7) * 0x11b
%endrep
%endmacro

CONSTANTS
SUBSTITUTION first_column, 0001b
SUBSTITUTION even_columns, 0101b
SUBSTITUTION all_columns, 1111b

; SUBSTITUTE to, key, round, columns: those columns = what that round makes of the last word of the key
; before it. The others are zero.
%macro SUBSTITUTE 4
        vpshufb KEY_SIZED(%1), KEY_SIZED(%2), [%4]
        vaesenclast KEY_SIZED(%1), KEY_SIZED(%1), [%4 + 32 * (%3)]
%endmacro

; XOR_KEY key, other: key ^= other.
%macro XOR_KEY 2
        vpxor   KEY_SIZED(%1), KEY_SIZED(%1), KEY_SIZED(%2)
%endmacro

; SHIFT_KEY to, from, words: moves the words toward the last, and shifts in zeros.
%macro SHIFT_KEY 3
        vpslldq KEY_SIZED(%1), KEY_SIZED(%2), 4 * %3
%endmacro

; NEXT_STEM key, pair, one or two scratch registers: turns the key before a pair into its stem. The
; second scratch register shortens the chain.
%macro NEXT_STEM 3-4
%if %0 == 3
        SUBSTITUTE %3, %1, 2 * %2 - 1, first_column
        XOR_KEY %1, %3
        SHIFT_KEY %3, %1, 2
%else
        SUBSTITUTE %3, %1, 2 * %2 - 1, even_columns
        SHIFT_KEY %4, %1, 2
        XOR_KEY %1, %4
%endif
        XOR_KEY %1, %3
%endmacro

; FIRST_KEY key, stem: the pair's first key, in another register.
%macro FIRST_KEY 2
        SHIFT_KEY %1, %2, 1
        XOR_KEY %1, %2
%endmacro

; SECOND_KEY stem, first key, pair, scratch: the pair's second key, in the stem's place. The scratch
; may be the first key. Unlike SUBSTITUTE and an XOR, this leaves nothing to do after the S-boxes.
%macro SECOND_KEY 4
        vpshufb KEY_SIZED(%4), KEY_SIZED(%2), [all_columns]
        vpxor   KEY_SIZED(%1), KEY_SIZED(%1), [all_columns + 32 * 2 * %3]
        vaesenclast KEY_SIZED(%1), KEY_SIZED(%4), KEY_SIZED(%1)
%endmacro

; KEEP_IN_MM low, high: those MM registers = xmm0. Uses rax.
%macro KEEP_IN_MM 2
        vmovq   rax, xmm0
        movq    %1, rax
        vpextrq rax, xmm0, 1
        movq    %2, rax
%endmacro

; KEEP_ROUND_KEYS: derives the class's stems from the operation key. Leaves ymm0-1 and rax dirty.
%macro KEEP_ROUND_KEYS 0
        vextracti128 xmm0, operation_key, 1
%assign %%pair 1
%rep 5
        NEXT_STEM ymm0, %%pair, ymm1
  %if %%pair == KEY_IN_LANE
        vpblendd operation_key, operation_key, ymm0, 0x0f
  %elif %%pair == KEY_IN_MM0
        KEEP_IN_MM mm0, mm1
  %elif %%pair == KEY_IN_MM2
        KEEP_IN_MM mm2, mm3
  %endif
  %if %%pair >= KEY_IN_LANE && %%pair >= KEY_IN_MM0 && %%pair >= KEY_IN_MM2
    %exitrep
  %endif
        FIRST_KEY ymm1, ymm0
        SECOND_KEY ymm0, ymm1, %%pair, ymm1
  %assign %%pair %%pair + 1
%endrep
%if KEYS_IN_GPRS
        COPY_KEYS_TO_GPRS
%endif
%endmacro

NAME_REGISTERS key_copy, r12, r13, r14, r15

; COPY_KEYS_TO_GPRS: r12-r15 = mm0-3.
%macro COPY_KEYS_TO_GPRS 0
%assign %%i 0
%rep 4
        movq    key_copy_%[%%i], mm%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; FETCH_FROM_MM stem, low, high: the stem = the MM registers of those numbers. May use rdx.
%macro FETCH_FROM_MM 3
%if KEYS_IN_GPRS
        vmovq   XMM(%1), key_copy_%2
        vpinsrq XMM(%1), XMM(%1), key_copy_%3, 1
%else
        movq    rdx, mm%2
        vmovq   XMM(%1), rdx
        movq    rdx, mm%3
        vpinsrq XMM(%1), XMM(%1), rdx, 1
%endif
%ifdef FMA_VAES
        vinserti128 %1, %1, XMM(%1), 1
%endif
%endmacro

; FETCH_STEM stem, pair: one that is kept. May use rdx.
%macro FETCH_STEM 2
%if %2 == KEY_IN_LANE
        vinserti128 %1, operation_key, XMM(operation_key), 1
%elif %2 == KEY_IN_MM0
        FETCH_FROM_MM %1, 0, 1
%else
        FETCH_FROM_MM %1, 2, 3
%endif
%endmacro

; FIRST_STEM: the stem of pair 1 and the operation key, of which a class keeps one.
%macro FIRST_STEM 3
%define %%stem          %1              ; out    ymm
%define %%key           %2              ; out    ymm, in both lanes
%define %%scratch       %3              ; dirty  ymm
%if CROWDED                             ; NEXT_STEM, backward
        FETCH_STEM %%stem, 1
        SHIFT_KEY %%key, %%stem, 2
        XOR_KEY %%key, %%stem
        SUBSTITUTE %%scratch, %%key, 1, first_column
        XOR_KEY %%key, %%scratch
  %ifndef FMA_VAES
        vinserti128 %%key, %%key, XMM(%%key), 1
  %endif
%else
        vperm2i128 %%key, operation_key, operation_key, 0x11
        SUBSTITUTE %%scratch, %%key, 1, even_columns
        SHIFT_KEY %%stem, %%key, 2
        XOR_KEY %%stem, %%key
        XOR_KEY %%stem, %%scratch
%endif
%endmacro

; FIND_STEM: as NEXT_STEM, but fetches one that is kept. May use rdx.
%macro FIND_STEM 3-4
%if %2 == 1                             ; FIRST_STEM has found it
%elif IS_KEPT(%2)
        FETCH_STEM %1, %2
%else
        NEXT_STEM %{1:-1}
%endif
%endmacro

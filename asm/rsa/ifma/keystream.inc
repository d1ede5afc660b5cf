; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The keystream of a whole number: AES-128-CTR under the operation key, by VAES.
;
; A counter's first half is the block's index. Its second half names the slot and the step that
; wrote it. A step writes a slot at most once, so no two plaintexts share a counter.

%if counter.entry != 8 || counter.step != 12
  %error "the slot and its step must make up the counter's second half"
%endif

; NEXT_ROUND_KEY: as AES_NEXT_KEY, in every block. T3 holds each block's round constant, and T4
; aes_rotated_last_word. Leaves T2 and T3 dirty.
%macro NEXT_ROUND_KEY 2
%define %%next          %1              ; out    zmm
%define %%key           %2              ; in     zmm
        vpshufb T2, %%key, T4
        vaesenclast T2, T2, T3
        vpslldq T3, %%key, 4
        vpxorq  %%next, %%key, T3
        vpslldq T3, %%next, 8
        vpternlogq %%next, T2, T3, TERN_X ^ TERN_Y ^ TERN_Z
%endmacro

; NUMBER_COUNTERS: fills a number's registers with counters, whose second half is in each lane of T0
%macro NUMBER_COUNTERS 1
%define %%stream        %1              ; out    B_r or SUM_r
        EACH_REGISTER vmovdqa64 %%stream, [ifma_block_numbers + VECTOR_BYTES * r]
        EACH_REGISTER vpunpcklqdq %%stream, %%stream, T0
%endmacro

; NUMBER_ROUND: one round of AES, of 0 to 10, on a number's registers
%macro NUMBER_ROUND 3
%define %%stream        %1              ; inout  B_r or SUM_r
%assign %%round         %2
%define %%key           %3              ; in     zmm
  %if %%round == 0
        EACH_REGISTER vpxorq %%stream, %%stream, %%key
  %elif %%round < 10
        EACH_REGISTER vaesenc %%stream, %%stream, %%key
  %else
        EACH_REGISTER vaesenclast %%stream, %%stream, %%key
  %endif
%endmacro

; NUMBER_KEYSTREAM: SUM = keystream. Each lane of T0 holds the counter's second half. Leaves T dirty.
;
; The chain of round keys sets the pace, so each is begun before the one before it is used.
%macro NUMBER_KEYSTREAM 0
        NUMBER_COUNTERS SUM_r
        vshufi64x2 T0, KEYS, KEYS, 0x55
        vbroadcasti32x4 T4, [aes_rotated_last_word]
  %assign %%round 0
  %rep 11
    %assign %%this %%round % 2
    %assign %%next 1 - %%this
    %if %%round < 10
        vbroadcasti32x4 T3, [aes_round_constants + BLOCK_BYTES * %%round]
        NEXT_ROUND_KEY T%[%%next], T%[%%this]
    %endif
        NUMBER_ROUND SUM_r, %%round, T%[%%this]
    %assign %%round %%round + 1
  %endrep
%endmacro

; A step that has no use for the file key can keep round keys 8, 0, 2 and 5 in the four blocks of KEYS.
; Two turns of the key schedule then make the others, where NUMBER_KEYSTREAM waits for ten.
%define BLOCK_OF_ROUND(round) (((round + 1) / 3 + 1) % 4)
%define TURN_OF_ROUND(round) (round < 2 ? round : (round + 1) % 3)

; ROUND_CONSTANTS: one block for each of these rounds, as in aes_round_constants
%macro ROUND_CONSTANTS 4
  %rep 4
                        times 4 dd %1 < 8 ? 1 << %1 : 0x1b << (%1 - 8)
    %rotate 1
  %endrep
%endmacro

CONSTANTS
ifma_first_turn:        ROUND_CONSTANTS 8, 0, 2, 5
ifma_second_turn:       ROUND_CONSTANTS 9, 1, 3, 6

; ifma_spread_keys: puts round keys 2, 5 and 8 beside the operation key
;
; Register     Entry               Exit
; KEYS         the operation key   spread; without the file key
; T, k4, rax   -                   dirty
ROUTINE ifma_spread_keys
        vshufi64x2 T0, KEYS, KEYS, 0x55
        vbroadcasti32x4 T4, [aes_rotated_last_word]
%assign spread_round 0
%rep 8
        vbroadcasti32x4 T3, [aes_round_constants + BLOCK_BYTES * spread_round]
        NEXT_ROUND_KEY T0, T0
  %assign spread_round spread_round + 1
  %if TURN_OF_ROUND(spread_round) == 0
        mov     eax, 3 << 2 * BLOCK_OF_ROUND(spread_round)
        kmovw   k4, eax
        vmovdqa64 KEYS{k4}, T0
  %endif
%endrep
        RETURN
END_ROUTINE

; SPREAD_KEYSTREAM: as NUMBER_KEYSTREAM, but into B, and with KEYS spread
%macro SPREAD_KEYSTREAM 1
%define %%MEANWHILE     %1              ; a macro to run after each round; it may use T2 and T3
        NUMBER_COUNTERS B_r
        vbroadcasti32x4 T4, [aes_rotated_last_word]
        vmovdqa64 T3, [ifma_first_turn]
        NEXT_ROUND_KEY T0, KEYS
        vmovdqa64 T3, [ifma_second_turn]
        NEXT_ROUND_KEY T1, T0
  %assign %%round 0
  %rep 11
    %if TURN_OF_ROUND(%%round) == 0
      %xdefine %%keys KEYS
    %else
      %assign %%turn TURN_OF_ROUND(%%round) - 1
      %xdefine %%keys T%[%%turn]
    %endif
        vshufi64x2 T4, %%keys, %%keys, 0x55 * BLOCK_OF_ROUND(%%round)
        NUMBER_ROUND B_r, %%round, T4
        %%MEANWHILE %%round
    %assign %%round %%round + 1
  %endrep
%endmacro

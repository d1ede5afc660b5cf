; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The window table, whose entries are the first slots.
;
; An entry is not strided: its first register holds its lowest LANES limbs, and so on. A
; multiplication needs those one register at a time, so it selects the next register while it works
; through the last, on ports that the multiplier leaves idle.
;
; The entries are taken in groups of four. Every load is unmasked; the secret index makes only masks
; for moves between registers.

%ifndef GROUP_ENTRIES
%assign GROUP_ENTRIES 4
%assign GROUPS TABLE_ENTRIES / GROUP_ENTRIES

%define INDEX_BIT_0     k4
%define INDEX_BIT_1     k5
%define INDEX_BITS_BOTH k6
%define IN_EACH_GROUP   k0              ; byte g is the mask of the lanes whose entry is in group g
%define IN_THIS_GROUP   k7

CONSTANTS
ifma_lowest_bytes:      times GROUPS db 0, 8, 16, 24, 32, 40, 48, 56
ifma_group_starts:
%assign counted 0
%rep GROUPS
                        times 8 db GROUP_ENTRIES * counted
  %assign counted counted + 1
%endrep
ifma_minus_group_size:  times VECTOR_BYTES db -GROUP_ENTRIES

; SET_INDEX_MASKS: makes the four masks that stand for an index. Leaves T2 dirty.
%macro SET_INDEX_MASKS 1
%define %%index         %1              ; in     zmm, secret
        vpbroadcastq T2, [ifma_counting + 8 * 1]
        vptestmq INDEX_BIT_0, %%index, T2
        vpbroadcastq T2, [ifma_counting + 8 * 2]
        vptestmq INDEX_BIT_1, %%index, T2
        vptestmq INDEX_BITS_BOTH{INDEX_BIT_0}, %%index, T2
        vmovdqa64 T2, [ifma_lowest_bytes]
        vpermi2b T2, %%index, %%index
        vpxorq  T2, T2, [ifma_group_starts]
        vpaddb  T2, T2, [ifma_minus_group_size]         ; negative within the group
        vpmovb2m IN_EACH_GROUP, T2
%endmacro

; OFFER_GROUP: reads one register of each of a group's entries, and XORs in the index's, if it is there
%macro OFFER_GROUP 5
%define %%kept          %1              ; inout  zmm
%assign %%register      %2
%assign %%group         %3
%define %%choice        %4              ; dirty  zmm
%define %%offer         %5              ; dirty  zmm
  %assign %%first SLOT_BYTES * GROUP_ENTRIES * %%group + VECTOR_BYTES * %%register
        vmovdqa64 %%choice, [work + rr_work.slots + %%first]
        vmovdqa64 %%offer, [work + rr_work.slots + %%first + SLOT_BYTES]
        vmovdqa64 %%choice{INDEX_BIT_0}, %%offer
        vmovdqa64 %%offer, [work + rr_work.slots + %%first + 2 * SLOT_BYTES]
        vmovdqa64 %%choice{INDEX_BIT_1}, %%offer
        vmovdqa64 %%offer, [work + rr_work.slots + %%first + 3 * SLOT_BYTES]
        vmovdqa64 %%choice{INDEX_BITS_BOTH}, %%offer
        kshiftrq IN_THIS_GROUP, IN_EACH_GROUP, 8 * %%group
        vpxorq  %%kept{IN_THIS_GROUP}, %%kept, %%choice
%endmacro

; SELECT_FIRST_REGISTER: after an AES round, gathers a share of the entry's first register in SUM0.
; The index is in SUM1. Its masks wait until the keystream, which takes longer, is under way.
%macro SELECT_FIRST_REGISTER 1
%assign %%round         %1
  %if %%round == 0
        SET_INDEX_MASKS SUM1
        CLEAR   SUM0
  %elif %%round <= GROUPS
        OFFER_GROUP SUM0, 0, %%round - 1, T2, T3
  %endif
%endmacro

; ENTRY_STAGE: MULTIPLY_STAGE for an entry, with a share of the selection of its next register. A
; register that has been worked through goes to the pool.
%macro ENTRY_STAGE 1
%assign %%j             %1
  %assign %%next %%j / LANES + 1
  %if %%next < REGS
        TAKE    %%choice, %%offer
    %assign %%group %%j % LANES * GROUPS / LANES
    %rep GROUPS / LANES
        OFFER_GROUP B%[%%next], %%next, %%group, %%choice, %%offer
      %assign %%group %%group + 1
    %endrep
        RELEASE %%choice, %%offer
  %endif
        MULTIPLY_STAGE %%j, %%j / LANES, %%j % LANES
  %if %%j % LANES == LANES - 1
    %assign %%used %%j / LANES
        RELEASE B%[%%used]
  %endif
%endmacro
%endif

CONSTANTS
LOCAL(entry_order):                     ; each lane's source: 8 times a register of A, plus a lane
%assign counted 0
%rep 8 * REGS
  %assign entry_limb counted / 8 * LANES + counted % LANES
                        dq 8 * (entry_limb % REGS) + counted % 8 / LANES * LANES + entry_limb / REGS
  %assign counted counted + 1
%endrep

; seal_entry: writes A to the table, as this step's
;
; Register   Entry        Exit
; A          the number   unchanged
; edx        the entry    unchanged
; ecx        -            this_step
ROUTINE LOCAL(seal_entry)
        mov     ecx, this_step
        call    LOCAL(keystream)
%assign register 0
%rep REGS
        vmovdqa64 T0, [LOCAL(entry_order) + VECTOR_BYTES * register]
        vpermq  T1, T0, A0
  %assign source 1
  %rep REGS - 1
        vpbroadcastq T2, [ifma_counting + 8 * (8 * source - 1)]
        vpcmpuq k4, T0, T2, CMP_GT
        vpermq  T1{k4}, T0, A%[source]
    %assign source source + 1
  %endrep
        vpxorq  SUM%[register], SUM%[register], T1
  %assign register register + 1
%endrep
%undef register
%undef source
        jmp     LOCAL(store_slot)
END_ROUTINE

; multiply_by_entry: A = A * entry / R mod M
;
; Requires   M set up; KEYS spread; check_table before anything comes of the product
; Memory     reads the whole table, in a fixed order
;
; Register    Entry                                           Exit
; A           a factor                                        the product, loose
; T0          the secret index, in each lane of its number    dirty
; ecx         the step that wrote the table                   unchanged
; B, k0, k7   -                                               dirty
ROUTINE LOCAL(multiply_by_entry)
        vmovdqa64 SUM1, T0
        mov     eax, ecx
        shl     rax, 32
        vpbroadcastq T2, rax
        vporq   T0, T0, T2
        SPREAD_KEYSTREAM SELECT_FIRST_REGISTER
        vpxorq  B0, B0, SUM0
        MONTGOMERY ENTRY_STAGE
%if !LOOSE
        SETTLE
%endif
        RETURN
END_ROUTINE

; check_table: ends the step if a bit of any entry has flipped, whichever entries were used
ROUTINE LOCAL(check_table)
        CLEAR   T0
        mov     eax, (TABLE_ENTRIES - 1) * SLOT_BYTES
.next_entry:
        vmovdqa64 T1, [work + rr_work.slots + rax + NUMBER_BYTES]
        EACH_REGISTER vpxorq T1, T1, [work + rr_work.slots + rax + VECTOR_BYTES * r]
        vporq   T0, T0, T1
        sub     eax, SLOT_BYTES
        jae     .next_entry
        FAIL_UNLESS_ZERO T0
        RETURN
END_ROUTINE

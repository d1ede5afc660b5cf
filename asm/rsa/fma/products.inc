; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Products of limbs, four at a time in floating point and one at a time with MULX.
;
; A pass multiplies a block by a series of digits, one in each round. The columns that a round adds
; to are in the block `window`, which then drops its lowest. The lowest columns of a pass that
; reduces are in the GPRs `column`, where the next digit of the quotient can be found quickly.

; A half of a product reaches its column as the bits of a double, and so with an exponent field on
; top, or all the bits of an offset. Which of these fields a column gets is known here, and one constant
; cancels them all.

; The offsets that ADD_PRODUCT adds, as the bits of doubles.
unsigned_bits           equ HIGH_EXPONENT << LIMB_BITS                  ; 2^104
balanced_bits           equ HIGH_EXPONENT << LIMB_BITS | HALF_LIMB      ; 2^104 + 2^103

; The rounds read their constants through the GPR `constants`, which each size class names and every
; pass leaves dirty. That makes the instructions short, which gains 6% if another thread shares the core.
struc pass, -64                         ; so that every displacement is one byte
.balanced               resq 8          ; the offset, and then that plus 2^52
.unsigned               resq 8
.two_to_52              resq 4
.turns_lane             resq 4          ; by which VPERMD broadcasts the lane of the turn's number
endstruc

; They come once for each turn of a loop, so that the same GPR can count the turns.
%assign MOST_TURNS 5

CONSTANTS
pass_constants          equ $ - pass
%assign turn 0
%rep MOST_TURNS
                        times 4 dq balanced_bits
                        times 4 dq balanced_bits | 1
                        times 4 dq unsigned_bits
                        times 4 dq unsigned_bits | 1
                        times 4 dq LOW_EXPONENT << LIMB_BITS
                        times 4 dd 2 * turn, 2 * turn + 1
  %assign turn turn + 1
%endrep
%undef turn

; BEGIN_PASS dropped: opens the account of exponent fields, at round 0. If the GPRs work on copies of
; the window's lowest columns, what the vectors add to that many is dropped, and is not counted.
%macro BEGIN_PASS 0-1 0
%assign %%column 0
%rep 64
  %assign fields_in_%[%%column] 0
  %assign %%column %%column + 1
%endrep
%assign dropped_columns %1
%assign round 0
%assign loop_turns 1
%assign loop_rounds 0
        lea     constants, [pass_constants]
%endmacro

; BEGIN_LOOP turns ... END_LOOP: repeats the BLOCK_VECTORS rounds between them, which bring the window's
; names back to where they were. A pass may have one loop. Uses rax.
;
; Requires   a body that would assemble alike in every turn, although `round` has only the first turn's
;            values; that ends with the names of `column` as it found them; and that preserves `constants`
;
; Unrolled, a size class's passes overflow the CPU's cache of decoded instructions. Calls in place of
; a loop would each return through a thunk in the kernel.
%macro BEGIN_LOOP 1
%if %1 > MOST_TURNS
  %error "BEGIN_LOOP: pass_constants is too short"
%endif
%assign loop_turns %1
%assign loop_rounds BLOCK_VECTORS
%assign loop_first_round round
%xdefine loop_first_column column_0
        jmp     .next_turn              ; by measurement, Zen 3 runs the first turn sooner after a jump
.next_turn:
%endmacro

%macro END_LOOP 0
%if round != loop_first_round + loop_rounds || %isnidn(column_0, loop_first_column)
  %error "END_LOOP: the body must bring the names back to where they were"
%endif
        add     constants, pass_size
        lea     rax, [pass_constants + loop_turns * pass_size]
        cmp     constants, rax
        jb      .next_turn
%assign round round + (loop_turns - 1) * loop_rounds
%assign loop_turns 1
%endmacro

; COUNT_FIELD place, field: the window's column in that place gets the field, in every turn of a loop.
%macro COUNT_FIELD 2
%if %1 >= dropped_columns
  %assign %%column FIRST_VECTOR_LIMB + round + %1
  %rep loop_turns
    %assign fields_in_%[%%column] fields_in_%[%%column] + %2
    %assign %%column %%column + loop_rounds
  %endrep
%endif
%endmacro

; CANCELLING_LIMB column: emits its constant, once the pass is complete.
%macro CANCELLING_LIMB 1
%assign %%column %1
        dq      -(fields_in_%[%%column])
%endmacro

; CANCELLING_BLOCK first: emits those for a block's worth of columns, in a block's order.
%macro CANCELLING_BLOCK 1
%assign %%i 0
%rep 4 * BLOCK_VECTORS
        CANCELLING_LIMB %1 + %%i / 4 + %%i % 4 * BLOCK_VECTORS
  %assign %%i %%i + 1
%endrep
%endmacro

; STEADY_CONSTANTS: ends a pass whose rounds all add the same products, and shift in `.fresh`.
;
; That cancels the fields of a whole passage through the window. The columns that start in the window
; have a shorter one, and `.first` is for them. `.last` makes up for those that end in it.
%macro STEADY_CONSTANTS 0
%assign %%passage 4 * BLOCK_VECTORS * ((LOW_EXPONENT + HIGH_EXPONENT) << LIMB_BITS)
%assign %%column FIRST_VECTOR_LIMB + round
%rep 4 * BLOCK_VECTORS
  %assign fields_in_%[%%column] fields_in_%[%%column] - %%passage
  %assign %%column %%column + 1
%endrep
CONSTANTS
.first:
        CANCELLING_BLOCK FIRST_VECTOR_LIMB
.last:
        CANCELLING_BLOCK FIRST_VECTOR_LIMB + round
.fresh:
        times 4 dq -(%%passage)
        section .text
%endmacro

; CANCEL_FIELDS label: adds the CANCELLING_BLOCK there to the window.
%macro CANCEL_FIELDS 1
%assign %%r 0
%rep BLOCK_VECTORS
        vpaddq  window_%[%%r], window_%[%%r], [%1 + 32 * %%r]
  %assign %%r %%r + 1
%endrep
%endmacro

; ADD_PRODUCT: adds one register of a block, times a digit, to the window. Uses `half`.
;
; Requires   rounding toward zero, and limbs below 2^52 or, on both sides, balanced as in resident.inc
;
; With h and l for the upper and lower 52 bits of a product p, the split is exact:
;
;       t = p + offset                  lies between 2^104 and 2^105, where doubles are 2^52 apart. So
;                                       rounding cuts off just l, and t = offset + h * 2^52
;       u = t - (offset + 2^52)         is (h - 1) * 2^52, and h - 1 has at most 52 bits
;       v = p - u                       is 2^52 + l, a whole number below 2^53
;
; The mantissas of t and v are h and l. A balanced product is below 2^103 in magnitude, and its t has the
; mantissa h + 2^51 for an h of either sign. Every operand and result is a whole number below 2^105 in
; magnitude, so none is subnormal, infinite or a NaN.
;
; A column receives two halves from each of at most 40 products of the factors, and as many of the
; quotient and m. These 160 terms are below 2^52 each, so with its carry a column stays below 2^60.
;
; The upper half of the last register's product belongs to window_0 after that has been shifted.
%macro ADD_PRODUCT 3-5 1, unsigned
%assign %%r             %2
%define %%limbs         %{1}_%[%%r]     ; in     doubles
%define %%digit         %3              ; in     a double in every lane
%assign %%times         %4              ; 2 for a square's cross terms
%define %%offset        constants + pass.%5     ; `unsigned` or `balanced`
%assign %%next (%%r + 1) % BLOCK_VECTORS
        vmovdqa half, %%digit
        vfmadd213pd half, %%limbs, [%%offset]   ; t
        times %%times vpaddq window_%[%%next], window_%[%%next], half
        vsubpd  half, half, [%%offset + 32]     ; u
        vfmsub231pd half, %%limbs, %%digit      ; v
        times %%times vpaddq window_%[%%r], window_%[%%r], half
%assign %%place %%r
%rep 4
        COUNT_FIELD %%place, %%times * (LOW_EXPONENT << LIMB_BITS)
        COUNT_FIELD %%place + 1, %%times * %{5}_bits
  %assign %%place %%place + BLOCK_VECTORS
%endrep
%endmacro

; BROADCAST_LIMB ymm, gpr: the limb as a double, in every lane. Leaves the GPR and the flags dirty.
%macro BROADCAST_LIMB 2
        or      %2, [constants + pass.two_to_52]
        vmovq   XMM(%1), %2
        vpbroadcastq %1, XMM(%1)
        vsubpd  %1, %1, [constants + pass.two_to_52]
%endmacro

%macro END_ROUND 0
        ROTATE_NAMES window, BLOCK_VECTORS
%assign round round + 1
%endmacro

; ADD_UPPER_PRODUCTS limbs, count: the rest of a round in the GPRs, once column_0 is spent. Adds that
; many limbs times a digit, but for the lower half of the first product. Then the columns move down.
;
; The limbs are below 2^53. rdx holds the digit shifted left by SPARE_BITS, so that MULX splits a product
; at bit 52. Uses rax.
%macro ADD_UPPER_PRODUCTS 2
        mulx    column_0, column_0, %{1}_0
%assign %%j 1
%rep %2 - 1
        add     column_%[%%j], column_0
        mulx    column_0, rax, %{1}_%[%%j]
        shr     rax, SPARE_BITS
        add     column_%[%%j], rax
  %assign %%j %%j + 1
%endrep
        ROTATE_NAMES column, %2
%endmacro

; ADD_LOWER_HALF column, limb: adds just that half of the limb times the digit in rdx. Uses rax.
%macro ADD_LOWER_HALF 2
        mov     rax, rdx
        imul    rax, %2
        shr     rax, SPARE_BITS
        add     %1, rax
%endmacro

; FIND_QUOTIENT_DIGIT: rdx = the digit that clears column_0, shifted.
%macro FIND_QUOTIENT_DIGIT 0
        movq    rdx, m_inv_mm
        imul    rdx, column_0
%endmacro

; CLEAR_COLUMN count: adds that many of m's lowest limbs, the GPRs `m_low`, times that digit. Then the
; columns move down. Uses rax.
;
; The mask must be the one that the carries use, where a flipped bit is sure to spoil the result. In a
; copy that served only here, a flipped bit would matter for some columns and not for others.
%macro CLEAR_COLUMN 1
        add     column_0, [limb_masks]  ; the lowest product rounds the column up to a multiple of 2^52
        sar     column_0, LIMB_BITS
        add     column_1, column_0
        ADD_UPPER_PRODUCTS m_low, %1
%endmacro

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Products of limbs, four at a time in floating point and one at a time with MULX.
;
; A pass multiplies a block by a series of digits, one in each round. The columns that a round adds
; to are in the block `window`, which then drops its lowest. The lowest columns of a pass that
; reduces are in the GPRs `column`, where the next digit of the quotient can be found quickly.

; A half of a product reaches its column as the bits of a double, and so with an exponent field on
; top, or all the bits of an offset. Which of these fields a column gets is known here, and one constant
; cancels them all.

; PRODUCT_OFFSET name, bits: the double that ADD_PRODUCT adds to such products, and then that plus 2^52.
%macro PRODUCT_OFFSET 2
%{1}_bits               equ %2
%{1}_offset:            times 4 dq %2
                        times 4 dq %2 | 1
%endmacro

; Each puts every product between 2^104 and 2^105.
CONSTANTS
PRODUCT_OFFSET unsigned, HIGH_EXPONENT << LIMB_BITS                     ; 2^104
PRODUCT_OFFSET balanced, HIGH_EXPONENT << LIMB_BITS | HALF_LIMB         ; 2^104 + 2^103

; BEGIN_PASS: opens the account of exponent fields, at round 0.
%macro BEGIN_PASS 0
%assign %%column 0
%rep 48
  %assign fields_in_%[%%column] 0
  %assign %%column %%column + 1
%endrep
%assign round 0
%endmacro

; CLOSE_COLUMN column: its value has left the window, so the account takes no more for it.
%macro CLOSE_COLUMN 1
%assign %%column %1
%assign fields_closed_%[%%column] fields_in_%[%%column]
%endmacro

; CANCELLING_LIMB column: emits the constant for a closed column.
%macro CANCELLING_LIMB 1
%assign %%column %1
        dq      -(fields_closed_%[%%column])
%endmacro

; CANCELLING_BLOCK first: emits those for a block's worth of columns, in a block's order.
%macro CANCELLING_BLOCK 1
%assign %%i 0
%rep 4 * BLOCK_VECTORS
        CANCELLING_LIMB %1 + %%i / 4 + %%i % 4 * BLOCK_VECTORS
  %assign %%i %%i + 1
%endrep
%endmacro

; CLOSE_COLUMNS first, count
%macro CLOSE_COLUMNS 2
%assign %%i 0
%rep %2
        CLOSE_COLUMN %1 + %%i
  %assign %%i %%i + 1
%endrep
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
; The upper half of the last register's product belongs to window_0 after that has been shifted.
%macro ADD_PRODUCT 3-5 1, unsigned
%assign %%r             %2
%define %%limbs         %{1}_%[%%r]     ; in     doubles
%define %%digit         %3              ; in     a double in every lane
%assign %%times         %4              ; 2 for a square's cross terms
%define %%offset        %{5}_offset     ; `unsigned` or `balanced`
%assign %%next (%%r + 1) % BLOCK_VECTORS
        vmovdqa half, [%%offset]
        vfmadd231pd half, %%limbs, %%digit      ; offset + upper * 2^52: the lower half is cut off
        times %%times vpaddq window_%[%%next], window_%[%%next], half
        vsubpd  half, half, [%%offset + 32]     ; (upper - 1) * 2^52, exactly
        vfmsub231pd half, %%limbs, %%digit      ; 2^52 + lower, exactly
        times %%times vpaddq window_%[%%r], window_%[%%r], half
%assign %%lower FIRST_VECTOR_LIMB + round + %%r
%rep 4
  %assign %%upper %%lower + 1
  %assign fields_in_%[%%lower] fields_in_%[%%lower] + %%times * (LOW_EXPONENT << LIMB_BITS)
  %assign fields_in_%[%%upper] fields_in_%[%%upper] + %%times * %{5}_bits
  %assign %%lower %%lower + BLOCK_VECTORS
%endrep
%endmacro

%macro END_ROUND 0
        ROTATE_NAMES window, BLOCK_VECTORS
%assign round round + 1
%endmacro

; ADD_SCALAR_PRODUCT: adds a limb times a digit to two columns. Uses rax and rcx.
;
; rdx holds the digit shifted left by SPARE_BITS, so that MULX splits the product at bit 52.
%macro ADD_SCALAR_PRODUCT 2-3
%define %%limb          %1              ; in     below 2^53
%assign %%lower         %2              ; which column; the next is the other
%assign %%upper         %2 + 1
%if %0 == 3                             ; a register that the upper half replaces instead
        mulx    %3, rax, %%limb
%else
        mulx    rcx, rax, %%limb
        add     column_%[%%upper], rcx
%endif
        shr     rax, SPARE_BITS
        add     column_%[%%lower], rax
%endmacro

; QUOTIENT_ROUND count: finds the digit that clears column_0, and adds that many of m's lowest limbs,
; the GPRs `m_low`, times it. Then the columns move down. Uses rax and rcx.
;
; Register   Entry                         Exit
; rdx        m_inv, shifted as a digit is  the digit, shifted
%macro QUOTIENT_ROUND 1
        imul    rdx, column_0
        CLEAR_COLUMN %1
%endmacro

; CLEAR_COLUMN count: the same, once rdx holds the digit.
%macro CLEAR_COLUMN 1
%assign %%last %1 - 1
        add     column_0, [limb_masks]  ; the lowest product rounds the column up to a multiple of 2^52
        sar     column_0, LIMB_BITS
        add     column_1, column_0
        mulx    rcx, rcx, m_low_0
        add     column_1, rcx
%assign %%j 1
%rep %%last - 1
        ADD_SCALAR_PRODUCT m_low_%[%%j], %%j
  %assign %%j %%j + 1
%endrep
        ADD_SCALAR_PRODUCT m_low_%[%%last], %%last, column_0
        ROTATE_NAMES column, %1
%endmacro

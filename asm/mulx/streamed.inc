; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery multiplication and squaring for primes over 1024 bits, whose operands do not fit in the
; registers. The sum stays there, and the operands are unsealed a strip at a time.
;
; This is the CIOS of resident.inc with a round for each strip. The sum's lowest strip is in sum0-7
; or IN_MM. The others form a queue: a pass adds the strip at its head and appends what it emits, so
; one copy of each pass serves every position.

%assign INCOMING        0               ; where UNSEAL_STRIP puts a strip
%assign EMITTED         2
%assign QUEUE           7               ; up to three strips
%assign HELD            13              ; the round's multiplicand, then the sum's top strip

; The routine's public variables. Passes need every GPR, so they are on the stack.
struc frame
.a                      resq 1
.b                      resq 1          ; 0 when squaring
.m                      resq 1
.round                  resq 1          ; an offset in a slot, as is .position
.position               resq 1
endstruc

; ADVANCE_QUEUE strips: drops the head and appends EMITTED.
%macro ADVANCE_QUEUE 1
%assign %%place QUEUE
%rep %1 - 2
        MOVE_STRIP %%place, %%place + 2
  %assign %%place %%place + 2
%endrep
        MOVE_STRIP %%place, EMITTED
%endmacro

; UNSEAL_NEXT operand: INCOMING = the operand's strip at frame.position, which advances.
%macro UNSEAL_NEXT 1
        mov     rax, [rsp + frame.position]
        lea     rcx, [rax + sealed_size]
        mov     [rsp + frame.position], rcx
        add     rax, [rsp + %1]
        UNSEAL_STRIP rax
%endmacro

; BEGIN_PRODUCT_ROUND: the round's first pass, by this round's strip of b.
%macro BEGIN_PRODUCT_ROUND 0
        mov     rax, [rsp + frame.round]
        add     rax, [rsp + frame.b]
        call    unseal_strip
        MOVE_STRIP HELD, INCOMING
        USE_MULTIPLICAND HELD
        mov     rax, [rsp + frame.a]
        call    unseal_strip
        PRODUCT_PASS IN_MM, NOTHING, INCOMING, consume
        mov     qword [rsp + frame.position], sealed_size
%endmacro

; BEGIN_SQUARE_ROUND strips: round i leaves the sum's first i strips alone, and starts at the triangle.
%macro BEGIN_SQUARE_ROUND 1
        mov     rax, [rsp + frame.round]
        mov     [rsp + frame.position], rax
        UNSEAL_NEXT frame.a
        vpextrq multiplier, notes, 1    ; NOTE_TOP, in the upper half
        DOUBLE_STRIP HELD, INCOMING
        USE_MULTIPLICAND HELD
        mov     rcx, [rsp + frame.round]
        test    ecx, ecx
        jnz     %%later_round
        TRIANGLE_PASS IN_MM, NOTHING, INCOMING, consume
        jmp     %%note_top
%%skip_strip:
        MOVE_STRIP EMITTED, QUEUE
        ADVANCE_QUEUE %1
%%later_round:
        sub     ecx, sealed_size
        jnz     %%skip_strip
        SAVE_SUM IN_MM
        TRIANGLE_PASS EMITTED, QUEUE, INCOMING, consume
        ADVANCE_QUEUE %1
%%note_top:
        rorx    rax, multiplier, 32
        WRITE_NOTE NOTE_TOP
%endmacro

; REDUCE_STREAMED strips: takes IN_MM, the queue and sum; leaves sum, the queue and the carry note.
%macro REDUCE_STREAMED 1
        SAVE_SUM HELD
        mov     qword [rsp + frame.position], 0
        UNSEAL_NEXT frame.m
        LOAD_SUM IN_MM
        USE_MULTIPLICAND INCOMING
        QUOTIENT_PASS
        USE_MULTIPLICAND IN_MM
%%next_strip:
        UNSEAL_NEXT frame.m
        PRODUCT_PASS EMITTED, QUEUE, INCOMING, consume
        ADVANCE_QUEUE %1
        cmp     qword [rsp + frame.position], %1 * sealed_size
        jb      %%next_strip
        RESTORE_CARRY
        COMBINE_SUM adc, HELD
        SAVE_CARRY
        SAVE_SUM EMITTED
        LOAD_SUM QUEUE
        ADVANCE_QUEUE %1
%endmacro

; SEAL_STREAMED_SUM strips: slot.accumulator = the sum, less m if it overflowed.
%macro SEAL_STREAMED_SUM 1
%define %%overflow      rcx
%define %%borrow        rbp
        RESTORE_CARRY
        sbb     %%overflow, %%overflow
        xor     ebp, ebp
        lea     rdi, [work + slot.accumulator]
        mov     rsi, [work + var.modulus]
        mov     edx, %1
%%next_strip:
        UNSEAL  [rsi]
        SPREAD_MASK %%overflow
        MASK_STRIP INCOMING, INCOMING
        add     %%borrow, %%borrow
        COMBINE_SUM sbb, INCOMING
        sbb     %%borrow, %%borrow
        SAVE_SUM HELD
        SEAL    HELD
        LOAD_SUM QUEUE
        ADVANCE_QUEUE %1
        add     rsi, sealed_size
        dec     edx
        jnz     %%next_strip
%endmacro

; STREAMED_MULTIPLIER name, strips: a routine that sets a = a * b / 2^(512 * strips) mod m
;
; Requires  a in slot.accumulator, m odd in the slot at var.modulus, and m_inv in `notes`
; Ensures   a < 2^(512 * strips); a < 2m if either operand was below m
;
; Register                          Entry                        Exit
; rsi                               b's slot, or 0 to square a   dirty
; ymm0-14, mm0-7, GPRs but `work`   -                            dirty
%macro STREAMED_MULTIPLIER 2
ROUTINE %1
        push    work
        sub     rsp, frame_size
        lea     rax, [work + slot.accumulator]
        mov     [rsp + frame.a], rax
        mov     [rsp + frame.b], rsi
        mov     rax, [work + var.modulus]
        mov     [rsp + frame.m], rax
        mov     qword [rsp + frame.round], 0
        CLEAR_SUM
        vpxor   xmm0, xmm0, xmm0
        vpblendd operation_key, operation_key, ymm0, 1 << NOTE_CARRY | 1 << NOTE_TOP
%assign %%register QUEUE
%rep 2 * (%2 - 1)
        vmovdqa ymm%[%%register], ymm0
  %assign %%register %%register + 1
%endrep

.next_round:
        cmp     qword [rsp + frame.b], 0
        je      .square
        BEGIN_PRODUCT_ROUND
        jmp     .next_strip
.square:
        BEGIN_SQUARE_ROUND %2
.next_strip:
        cmp     qword [rsp + frame.position], %2 * sealed_size
        je      .reduce
        UNSEAL_NEXT frame.a
        PRODUCT_PASS EMITTED, QUEUE, INCOMING, consume
        ADVANCE_QUEUE %2
        jmp     .next_strip
.reduce:
        REDUCE_STREAMED %2
        add     qword [rsp + frame.round], sealed_size
        cmp     qword [rsp + frame.round], %2 * sealed_size
        jb      .next_round

        add     rsp, frame_size
        pop     work
        SEAL_STREAMED_SUM %2
        RETURN
END_ROUTINE
%endmacro

STREAMED_MULTIPLIER multiply_streamed_1536, 3
STREAMED_MULTIPLIER multiply_streamed_2048, 4

; multiply_streamed: whichever of the two fits the size class
ROUTINE multiply_streamed
        cmp     dword [work + rr_work.prime_bytes], 192
        je      multiply_streamed_1536
        jmp     multiply_streamed_2048
END_ROUTINE

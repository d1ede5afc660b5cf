; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery multiplication and squaring for primes over 1024 bits, whose operands do not fit in the
; registers. The sum stays there, and the operands are unsealed a strip at a time.
;
; This is the CIOS of resident.inc with a round for each strip. The sum's lowest strip is in sum0-7
; or IN_MM. The others form a queue: a pass adds the strip at its head and appends what it emits, so
; one copy of each pass serves every position.

%assign QUEUE           7               ; up to three strips
%assign EMITTED         QUEUE - 1       ; a pass has consumed the shared register before it writes it
%assign IN_TRANSIT      2
%assign HELD            13              ; the round's multiplicand, then the sum's top strip

; A short queue leaves M_LOW free, which spares the unsealings that no pass can hide.
%define keeps_m_low(strips) (QUEUE + 2 * ((strips) - 1) <= M_LOW)

; Each of the routine's own variables is followed by its twin.
struc frame
                        resb stream_size
.a                      resq 2
.b                      resq 2          ; 0 when squaring
.m                      resq 2
.round                  resq 2          ; the offset of its strip in a slot
endstruc

; RECALL_FRAME: RECALL for a variable of the frame.
%macro RECALL_FRAME 2
%define %%value         %1              ; out    64-bit GPR
%define %%offset        %2              ; in     from rsp
        mov     %%value, [rsp + %%offset]
        cmp     %%value, [rsp + %%offset + 8]
        jne     .leave
%endmacro

; ADVANCE_QUEUE: drops the queue's head, and appends a strip. Uses IN_TRANSIT.
%macro ADVANCE_QUEUE 2
%assign %%strips        %1              ; in an operand
%assign %%appended      %2              ; in     strip
%if %%appended != IN_TRANSIT
        MOVE_STRIP IN_TRANSIT, %%appended
%endif
%assign %%place QUEUE
%rep %%strips - 2
        MOVE_STRIP %%place, %%place + 2
  %assign %%place %%place + 2
%endrep
        MOVE_STRIP %%place, IN_TRANSIT
%endmacro

; FINISH_STREAM: a pass for each strip that is left.
%macro FINISH_STREAM 1
%assign %%strips        %1              ; in an operand
%%next_strip:
        ADVANCE_STREAM %%done
        STREAMING_PASS EMITTED, QUEUE
        ADVANCE_QUEUE %%strips, EMITTED
        jmp     %%next_strip
%%done:
        jne     .leave
%endmacro

; BEGIN_PRODUCT_ROUND: the round's first pass, by this round's strip of b, which it leaves in HELD.
; Takes b's slot in rax.
%macro BEGIN_PRODUCT_ROUND 1
%assign %%strips        %1              ; in an operand
        RECALL_FRAME rcx, frame.round
        add     rax, rcx
        call    unseal_strip
        MOVE_STRIP HELD, INCOMING
        RECALL_FRAME rax, frame.a
        mov     rcx, rax
        OPEN_STREAM %%strips
        USE_MULTIPLICAND HELD
        OPENING_PASS xmm0, PRODUCT_ROW, IN_MM, NOTHING, INCOMING, consume
%endmacro

; BEGIN_SQUARE_ROUND: round i leaves the sum's first i strips alone, and starts at the triangle.
; Leaves twice its strip of a in HELD.
%macro BEGIN_SQUARE_ROUND 1
%assign %%strips        %1              ; in an operand
        RECALL_FRAME rcx, frame.a
        RECALL_FRAME rax, frame.round
        add     rax, rcx
        OPEN_STREAM %%strips
        vpextrq multiplier, notes, 1    ; NOTE_TOP, in the upper half
        DOUBLE_STRIP HELD, INCOMING
        USE_MULTIPLICAND HELD
        RECALL_FRAME rcx, frame.round
        test    ecx, ecx
        jnz     %%later_round
        OPENING_PASS xmm0, TRIANGLE_ROW, IN_MM, NOTHING, INCOMING, consume
        jmp     %%note_top
%%skip_strip:
        ADVANCE_QUEUE %%strips, QUEUE
%%later_round:
        sub     ecx, sealed_size
        jnz     %%skip_strip
        SAVE_SUM IN_MM
        FOR_SOME_LIMBS 0, 4, TRIANGLE_ROW, EMITTED, QUEUE, INCOMING, consume
        LAST_ROWS xmm0, TRIANGLE_ROW, EMITTED, QUEUE, INCOMING, consume
        ADVANCE_QUEUE %%strips, EMITTED
%%note_top:
        rorx    rax, multiplier, 32
        WRITE_NOTE NOTE_TOP
%endmacro

; REDUCE_STREAMED: reduces a round's sum by one strip
;
; Strip        Entry                  Exit
; IN_MM        the lowest             dirty
; the queue    those in between       all but the lowest
; sum          the highest            the lowest
; NOTE_CARRY   the last round's       this round's
%macro REDUCE_STREAMED 1
%assign %%strips        %1              ; in an operand
        RECALL_FRAME rax, frame.m
        mov     rcx, rax
%if keeps_m_low(%%strips)
        AIM_STREAM %%strips
  %assign %%m_low M_LOW
%else
        OPEN_STREAM %%strips
  %assign %%m_low INCOMING
%endif
        SAVE_SUM HELD
        LOAD_SUM IN_MM
        USE_MULTIPLICAND %%m_low
        OPENING_PASS xmm%[EMITTED], QUOTIENT_ROW
        USE_MULTIPLICAND IN_MM
        FINISH_STREAM %%strips
        RESTORE_CARRY
        COMBINE_SUM adc, HELD
        SAVE_CARRY
        SAVE_SUM IN_TRANSIT
        LOAD_SUM QUEUE
        ADVANCE_QUEUE %%strips, IN_TRANSIT
%endmacro

; SEAL_STREAMED_SUM: slot.accumulator = what REDUCE_STREAMED left, less m if it overflowed
;
; The passes took a and m on trust, so each of their strips is verified here.
%macro SEAL_STREAMED_SUM 1
%assign %%strips        %1              ; in an operand
%define %%overflow      rcx
%define %%borrow        rbp
        RESTORE_CARRY
        sbb     %%overflow, %%overflow
        xor     ebp, ebp
        lea     rdi, [work + slot.accumulator]
        RECALL  rsi, var.modulus
        mov     edx, %%strips
%if keeps_m_low(%%strips)
        MOVE_STRIP INCOMING, M_LOW
        jmp     %%subtract
%endif
%%next_strip:
        UNSEAL  [rsi]
%%subtract:
        SPREAD_MASK %%overflow
        MASK_STRIP INCOMING, INCOMING
        add     %%borrow, %%borrow
        COMBINE_SUM sbb, INCOMING
        sbb     %%borrow, %%borrow
        SAVE_SUM HELD
        mov     rax, rdi
        call    verify_strip
        SEAL    HELD
        LOAD_SUM QUEUE
        ADVANCE_QUEUE %%strips, IN_TRANSIT
        add     rsi, sealed_size
        dec     edx
        jnz     %%next_strip
%endmacro

; STREAMED_MULTIPLIER: defines a routine that sets a = a * b / 2^(512 * strips) mod m
;
; Requires  a in slot.accumulator, m odd in the slot at var.modulus, and m_inv in `notes`
; Ensures   a < 2^(512 * strips); a < 2m if either operand was below m
;
; Register                          Entry                        Exit
; rsi                               b's slot, or 0 to square a   dirty
; M_LOW, if keeps_m_low             m's lowest strip             unchanged
; ymm0-14, mm0-7, GPRs but `work`   -                            otherwise dirty
%macro STREAMED_MULTIPLIER 2
%assign %%strips        %2              ; in an operand; %1 names the routine
ROUTINE %1
        RECALL  rax, var.modulus
        lea     rcx, [work + slot.accumulator]
        mov     rdx, work               ; as PUSH_WORK, which objtool would want undone on every path
        FOR_EACH push, rdx, rdx, rdx
        FOR_EACH push, 0, 0, rax, rax, rsi, rsi, rcx, rcx, 0, 0         ; the frame, last first
        CLEAR_SUM
        vpxor   xmm0, xmm0, xmm0
        vpblendd operation_key, operation_key, ymm0, 1 << NOTE_CARRY | 1 << NOTE_TOP
%assign %%register QUEUE
%rep 2 * (%%strips - 1)
        vmovdqa ymm%[%%register], ymm0
  %assign %%register %%register + 1
%endrep

.next_round:
        RECALL_FRAME rax, frame.b
        test    rax, rax
        jz      .square
        BEGIN_PRODUCT_ROUND %%strips
        jmp     .other_strips
.square:
        BEGIN_SQUARE_ROUND %%strips
.other_strips:
        FINISH_STREAM %%strips
        REDUCE_STREAMED %%strips
        RECALL_FRAME rax, frame.round
        add     eax, sealed_size
        mov     [rsp + frame.round], rax
        mov     [rsp + frame.round + 8], rax
        cmp     eax, %%strips * sealed_size
        jb      .next_round

        ELECT_WORK rsp + frame_size, rax
        xor     eax, eax
.leave:                                 ; with ZF clear if a bit has flipped
        lea     rsp, [rsp + frame_size + WORK_COPIES_BYTES]
        jnz     step_failed
        SEAL_STREAMED_SUM %%strips
        RETURN
END_ROUTINE
%endmacro

STREAMED_MULTIPLIER multiply_streamed_1536, 3
STREAMED_MULTIPLIER multiply_streamed_2048, 4

; multiply_streamed: whichever of the two fits the size class
;
; Register   Entry                       Exit
; eax        the class's prime_bytes     dirty
; Otherwise as STREAMED_MULTIPLIER.
ROUTINE multiply_streamed
        cmp     eax, 192
        je      multiply_streamed_1536
        jmp     multiply_streamed_2048
END_ROUTINE

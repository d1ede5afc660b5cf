; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The window table: entry i is base^i in Montgomery form. Strip s of that entry has the counter
; (serial s + 1, entry i + 1), so a look-up can compute it.

; store_entry: entry var.position = accumulator; advances var.position
;
; Register   Entry   Exit
; rdi        -       public
; Otherwise as store_accumulator.
ROUTINE store_entry
        RECALL_VECTOR xmm0, var.counter, xmm1
        REMEMBER_VECTOR var.outer_counter, xmm0
        RECALL  eax, var.position
        imul    edi, eax, SLOT_BYTES
        lea     rdi, [work + slot.table + rdi]
        inc     eax
        REMEMBER var.position, eax
        REMEMBER var.counter + counter.serial, dword 0
        REMEMBER var.counter + counter.entry, eax
        call    store_accumulator
        RECALL_VECTOR xmm0, var.outer_counter, xmm1
        REMEMBER_VECTOR var.counter, xmm0
        RETURN
END_ROUTINE

; sum_table: strip s of slot.table_sums = the XOR of both halves of strip s of every entry
;
; A flip in an entry would otherwise matter only if a window of the exponent chose that entry.
;
; Register               Entry   Exit
; rax, rcx, rsi, ymm0    -       public
; ymm2-4                 -       public
ROUTINE sum_table
        RECALL  rsi, var.span
.next_strip:
        lea     rax, [work + slot.table + rsi - sealed_size]
        vpxor   ymm0, ymm0, ymm0
        mov     ecx, TABLE_ENTRIES
.next_entry:
        call    verify_strip
        vpxor   ymm0, ymm0, ymm2
        add     rax, SLOT_BYTES
        dec     ecx
        jnz     .next_entry
        vmovdqa [work + slot.table_sums + rsi - sealed_size], ymm0
        sub     esi, sealed_size
        ja      .next_strip
        RETURN
END_ROUTINE

; build_table: fills the table from slot.base
;
; Requires   1 in slot.first, and slot.r_squared
; Destroys   the accumulator, and leaves all other registers dirty
ROUTINE build_table
        RECALL  eax, rr_work.step
        REMEMBER var.table_step, eax
        REMEMBER var.position, dword 0
        LOAD    slot.first
        MULTIPLY slot.r_squared
        call    store_entry
        LOAD    slot.base
.next_entry:
        call    store_entry
        RECALL  eax, var.position
        cmp     eax, TABLE_ENTRIES
        je      sum_table
        MULTIPLY slot.base
        jmp     .next_entry
END_ROUTINE

; look_up_strip: one strip of the entry that a secret index names
;
; Reads that strip of every entry and keeps one by blending, so the index chooses no address. All that
; it reads must add up to what sum_table recorded.
;
; Register   Entry                Exit
; edx        the strip's number   unchanged
; rcx        the index, secret    unchanged
; ymm0-1     -                    the strip, secret
; ymm2-6     -                    dirty
; rax        -                    dirty
; rsi        -                    public
%define chooser         ymm2            ; one bit in each dword, which reaches the top at the index
%define table_sum       ymm3
%define offer           ymm4
%define kept0           ymm5
%define kept1           ymm6
%if counter.serial != 4 || counter.entry != 8 || counter.step != 12
  %error "look_up_strip lays a counter out itself"
%endif
ROUTINE look_up_strip
        lea     esi, [rdx + 1]
        shl     rsi, 32
        vmovq   xmm0, rsi
        RECALL  eax, var.table_step
        shl     rax, 32
        lea     rax, [rax + rcx + 1]
        vpinsrq xmm0, xmm0, rax, 1
        KEYSTREAM
        imul    esi, edx, sealed_size
        add     rsi, work
        mov     eax, 1 << 31
        shrx    eax, eax, ecx
        vmovd   XMM(chooser), eax
        vpbroadcastd chooser, XMM(chooser)
        vmovdqa table_sum, [rsi + slot.table_sums]
%assign entry_number 0
%rep TABLE_ENTRIES
  %assign half 0
  %rep 2
        vmovdqa offer, [rsi + slot.table + SLOT_BYTES * entry_number + 32 * half]
        vpxor   table_sum, table_sum, offer
        vblendvps kept%[half], kept%[half], offer, chooser
    %assign half half + 1
  %endrep
        vpaddd  chooser, chooser, chooser
  %assign entry_number entry_number + 1
%endrep
        vpxor   ymm0, ymm0, kept0
        vpxor   ymm1, ymm1, kept1
        vptest  table_sum, table_sum
        jnz     step_failed
        RETURN
END_ROUTINE
%undef chooser
%undef kept0
%undef kept1
%undef table_sum
%undef offer
%undef half

; look_up_resident: b = an entry
;
; Register      Name   Entry               Exit
; rcx           -      the index, secret   unchanged
; ymm0-3        b      -                   the entry, secret
; ymm4-6        -      -                   dirty
; rax, r8-r15   -      -                   dirty
; rdx, rsi      -      -                   public
ROUTINE look_up_resident
        mov     edx, 1
        call    look_up_strip
        LOAD_SUM 0                      ; the next keystream needs every free vector register
        xor     edx, edx
        call    look_up_strip
        SAVE_SUM B_HIGH
        RETURN
END_ROUTINE

; look_up_streamed: slot.entry = an entry, sealed afresh: its own ciphertext would show the index
;
; Register        Entry               Exit
; rcx             the index, secret   unchanged
; eax             -                   the class's prime_bytes
; ymm0-8          -                   dirty
; rdx, rsi, rdi   -                   public
ROUTINE look_up_streamed
        lea     rdi, [work + slot.entry]
        xor     edx, edx
.next_strip:
        call    look_up_strip
        MOVE_STRIP OUTGOING, 0
        SEAL    OUTGOING
        inc     edx
        RECALL  eax, rr_work.prime_bytes
        imul    esi, edx, STRIP_BYTES
        cmp     esi, eax
        jb      .next_strip
        RETURN
END_ROUTINE

; multiply_by_entry: accumulator = the product of it and an entry
;
; Register     Entry                          Exit
; rcx          the index, secret              dirty
; ymm7-10      the accumulator, if resident   the same
; all others   -                              dirty
ROUTINE multiply_by_entry
        IF_STREAMED .streamed
        call    look_up_resident
        jmp     multiply_resident
.streamed:
        call    look_up_streamed
        lea     rsi, [work + slot.entry]
        jmp     multiply_streamed
END_ROUTINE

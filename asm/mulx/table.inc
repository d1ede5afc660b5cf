; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The window table: entry i is c^i in Montgomery form. Entries' counters differ only in
; counter.entry, so a look-up can compute the counter of an entry without reading it.

CONSTANTS
entry_numbers:
%assign entry_number 0
%rep TABLE_ENTRIES
                        times 8 dd entry_number
  %assign entry_number entry_number + 1
%endrep

; store_entry: entry var.position = accumulator; advances var.position
ROUTINE store_entry
        push    qword [work + var.counter + counter.serial]     ; and .entry, which is 0 elsewhere
        mov     eax, [work + var.position]
        imul    edi, eax, SLOT_BYTES
        lea     rdi, [work + slot.table + rdi]
        inc     eax
        mov     [work + var.position], eax
        mov     dword [work + var.counter + counter.serial], 0
        mov     [work + var.counter + counter.entry], eax
        call    store_accumulator
        pop     qword [work + var.counter + counter.serial]
        RETURN
END_ROUTINE

; build_table: fills the table from slot.first, which holds c in Montgomery form
;
; Requires   slot.one and slot.r_squared
ROUTINE build_table
        mov     dword [work + var.position], 0
        LOAD    slot.one
        MULTIPLY slot.r_squared
        call    store_entry
        LOAD    slot.first
.next_entry:
        call    store_entry
        cmp     dword [work + var.position], TABLE_ENTRIES
        je      .done
        MULTIPLY slot.first
        jmp     .next_entry
.done:
        RETURN
END_ROUTINE

; look_up_strip: one strip of the entry that a secret index names
;
; Reads that strip of every entry and keeps one by masking, so the index chooses no address.
;
; Register   Entry                    Exit
; rsi        that strip of entry 0    unchanged
; ecx        the index, secret        unchanged
; ymm0-1     -                        the strip
; ymm2-6     -                        dirty
%define index           ymm2
%define mask            ymm3
%define kept_low        ymm4
%define kept_high       ymm5
%define offer           ymm6
ROUTINE look_up_strip
        vmovd   xmm0, ecx
        vpslldq xmm0, xmm0, counter.entry
        vpaddd  xmm0, xmm0, [rsi + sealed.counter]
        KEYSTREAM
        vmovd   XMM(index), ecx
        vpbroadcastd index, XMM(index)
        vpxor   kept_low, kept_low, kept_low
        vpxor   kept_high, kept_high, kept_high
%assign entry_number 0
%rep TABLE_ENTRIES
        vpcmpeqd mask, index, [entry_numbers + 32 * entry_number]
        vpand   offer, mask, [rsi + SLOT_BYTES * entry_number]
        vpor    kept_low, kept_low, offer
        vpand   offer, mask, [rsi + SLOT_BYTES * entry_number + 32]
        vpor    kept_high, kept_high, offer
  %assign entry_number entry_number + 1
%endrep
        vpxor   ymm0, ymm0, kept_low
        vpxor   ymm1, ymm1, kept_high
        RETURN
END_ROUTINE
%undef index
%undef mask
%undef kept_low
%undef kept_high
%undef offer

; look_up_resident: b, in ymm0-3, = entry ecx. Leaves ymm4-6 and sum0-7 dirty.
ROUTINE look_up_resident
        lea     rsi, [work + slot.table + sealed_size]
        call    look_up_strip
        LOAD_SUM 0                      ; the next keystream needs every free vector register
        sub     rsi, sealed_size
        call    look_up_strip
        SAVE_SUM B_HIGH
        RETURN
END_ROUTINE

; look_up_streamed: slot.entry = entry ecx, sealed afresh: its own ciphertext would show the index
ROUTINE look_up_streamed
        lea     rsi, [work + slot.table]
        lea     rdi, [work + slot.entry]
        mov     rdx, [work + var.span]
        add     rdx, rdi
.next_strip:
        call    look_up_strip
        MOVE_STRIP OUTGOING, 0
        SEAL    OUTGOING
        add     rsi, sealed_size
        cmp     rdi, rdx
        jb      .next_strip
        RETURN
END_ROUTINE

; multiply_by_entry: accumulator = the product of it and entry ecx, which is secret
ROUTINE multiply_by_entry
        IF_STREAMED .streamed
        call    look_up_resident
        jmp     multiply_resident
.streamed:
        call    look_up_streamed
        lea     rsi, [work + slot.entry]
        jmp     multiply_streamed
END_ROUTINE

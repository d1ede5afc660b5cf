; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps that raise slot.base to dp - 1 mod p, or to dq - 1 mod q, with a fixed window. Included
; once for each size class.

%assign WINDOWS (PRIME_BITS + WINDOW_BITS - 1) / WINDOW_BITS

CONSTANTS
SIZED(surplus):
        times   SURPLUS_BITS / 8 db 0
        db      1
        times   (PRIME_BITS - SURPLUS_BITS) / 8 - 1 db 0

; table_step: unseals var.prime's secrets into slots, and builds the table
ROUTINE SIZED(table_step)
        IMPORT  slot.prime, SECRET_P
        IMPORT  slot.r_squared, SECRET_RR_P
        IMPORT  slot.exponent, SECRET_DP
        lea     rdi, [work + slot.first]
        lea     rdx, [SIZED(surplus)]
        call    fill_from_public
        SET_MODULUS slot.prime
        LOAD    slot.first
        MULTIPLY slot.r_squared
        STORE   slot.first                      ; 1, in this engine's Montgomery form
        MULTIPLY slot.base
        STORE   slot.second                     ; and the base

        BEGIN_ARITHMETIC
        call    SIZED(import_modulus)
        IMPORT_NUMBER fma_slot.factor, slot.second
        IMPORT_NUMBER FIRST_POWER, slot.first
        lea     rsi, [work + FIRST_POWER]
        call    SIZED(load)
        REMEMBER var.position, dword 0
.next_entry:
        NEXT_ENTRY_COUNTERS
        RECALL  edi, var.position
        lea     rdi, [work + fma_slot.table + rdi]
        call    SIZED(store)
        RECALL  eax, var.position
        add     eax, NUMBER_BYTES
        cmp     eax, TABLE_ENTRIES * NUMBER_BYTES
        jae     .done
        REMEMBER var.position, eax
        call    SIZED(multiply_by_factor)
        jmp     .next_entry
.done:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; verify_table: ends the step unless every entry is as it was sealed, whichever ones were used
;
; Register      Entry   Exit
; rcx, rsi      -       public
; digit, half   -       public
ROUTINE SIZED(verify_table)
        lea     rsi, [work + fma_slot.table]
        lea     rcx, [rsi + TABLE_ENTRIES * NUMBER_BYTES]
.next_block:
        VERIFY_BLOCK digit, half
        add     rsi, NUMBER_BYTES / NUMBER_BLOCKS
        cmp     rsi, rcx
        jb      .next_block
        RETURN
END_ROUTINE

; choose_entry: index_mm = the window that var.position names
;
; Leaves the accumulator, and otherwise the registers as the arithmetic does.
ROUTINE SIZED(choose_entry)
.again:
        RECALL  ecx, var.position
        imul    ecx, WINDOW_BITS
        mov     eax, ecx
        shr     eax, 6
        RECALL  edx, fma_var.word
        cmp     edx, eax
        jbe     extract_window
%if NUMBER_BLOCKS == 1
        call    fetch_exponent_word
%else
        call    SIZED(make_room)
        call    fetch_exponent_word
        call    SIZED(take_back_room)
%endif
        jmp     .again
END_ROUTINE

; power_step: works through the windows below var.position, down to var.stop
;
; Reads the last step's power. Writes the other, or after window 0 the prime's residue.
ROUTINE SIZED(power_step)
        SET_MODULUS slot.prime
        BEGIN_ARITHMETIC
        mov     edx, PRIME_BITS / 64
        call    begin_exponent
        RECALL  eax, var.stop
        test    eax, eax
        jnz     .load
        call    fill_one
        IMPORT_NUMBER fma_slot.factor, slot.first
.load:
        POWER_SLOT rsi, read
        call    SIZED(load)
        RECALL  eax, var.position
.next_window:
        dec     eax
        REMEMBER var.position, eax
        cmp     eax, WINDOWS - 1
        je      .multiply                       ; the power is still 1
%rep WINDOW_BITS
        call    SIZED(square)
%endrep
.multiply:
        call    SIZED(choose_entry)
        call    SIZED(multiply_by_entry)
        RECALL  eax, var.position
        RECALL  ecx, var.stop
        cmp     eax, ecx
        ja      .next_window
        call    SIZED(verify_table)

        RECALL  eax, var.stop
        test    eax, eax
        jz      .residue
        POWER_SLOT rdi, written
        call    SIZED(store)
        mov     eax, RR_MORE
        RETURN
.residue:
        call    SIZED(multiply_by_factor)       ; out of Montgomery form, and so at most m
        PRIMES_SLOT rdi, slot.residue
        call    SIZED(export_accumulator)
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

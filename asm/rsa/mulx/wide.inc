; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Numbers as long as n: the product of two slots, and the residue of the input or the result.

; add_strip_product: adds the slot at var.modulus * a strip to a number, and appends a strip to that
;
; Register     Entry                      Exit
; rsi          the sealed strip           dirty
; rdi          the number's first strip   just past its last
; all others   -                          dirty, the modulus too
ROUTINE add_strip_product
        UNSEAL  [rsi]
        MOVE_STRIP HELD, INCOMING
        CLEAR_SUM
        xor     esi, esi
.next_strip:
        UNSEAL  [rdi]
        MOVE_STRIP OUTGOING + 2, INCOMING
        RECALL  rax, var.modulus
        UNSEAL  [rax + rsi]
        movq    mm0, work               ; a pass needs every GPR
        movq    mm1, rsi
        movq    mm2, rdi
        USE_MULTIPLICAND HELD
        PRODUCT_PASS OUTGOING, OUTGOING + 2, INCOMING, consume
        movq    work, mm0
        movq    rsi, mm1
        movq    rdi, mm2
        SEAL    OUTGOING
        add     esi, sealed_size
        RECALL  rax, var.span
        cmp     rsi, rax
        jb      .next_strip
        SAVE_SUM OUTGOING
        SEAL    OUTGOING
        RETURN
END_ROUTINE

; add_product: slot.wide = its lower half + a prime * slot.second
;
; Register     Entry              Exit
; rsi          the prime's slot   dirty
; all others   -                  dirty, the modulus too
ROUTINE add_product
        REMEMBER var.modulus, rsi
        xor     eax, eax
.next_strip:
        REMEMBER var.strip, eax
        lea     rsi, [work + slot.second + rax]
        lea     rdi, [work + slot.wide + rax]
        call    add_strip_product
        RECALL  eax, var.strip
        add     eax, sealed_size
        RECALL  rcx, var.span
        cmp     eax, ecx
        jb      .next_strip
        RETURN
END_ROUTINE

; FILL_HALVES: puts a number where multiply_wide takes it. Leaves registers as SLOT_FILLER says.
%macro FILL_HALVES 1
%define %%filler        %1              ; fill_from_input or fill_from_result
        lea     rdi, [work + slot.wide]
        xor     edx, edx
        call    %%filler
        lea     rdi, [work + slot.first]
        call    %%filler
%endmacro

; multiply_wide: two slots = shares of x * factor / R mod m, which is the first less the second
;
; A caller may have chosen x, so a random multiple of m is added before anything is multiplied.
;
; Requires   x < n, from FILL_HALVES; factor < m; m in slot.prime, and R^2 mod m in slot.r_squared
; Ensures    both shares are below m, and the modulus is set
; Destroys   the accumulator, slot.wide, slot.first and slot.second
;
; Register     Entry                                    Exit
; rsi          the factor's slot                        dirty
; rdi          the shares' slots; may be slot.first's   dirty
; all others   -                                        dirty
ROUTINE multiply_wide
        REMEMBER var.factor, rsi
        REMEMBER var.shares, rdi
        lea     rdi, [work + slot.second]
        call    fill_at_random
        lea     rsi, [work + slot.prime]
        call    add_product
        SET_MODULUS slot.prime

        ; Minus both upper halves. Each is at most m, since the sum and n are below (m + 1) * R.
        lea     rdi, [work + slot.second]
        lea     rsi, [work + slot.prime]
        RECALL  rdx, var.span
        lea     rdx, [work + slot.wide + rdx]
        call    subtract_modular
        SUBTRACT slot.second, slot.second, slot.first

        LOAD    slot.second
        call    multiply_by_chosen
        MULTIPLY slot.r_squared
        RECALL  rdi, var.shares
        add     rdi, SLOT_BYTES
        call    store_reduced
        LOAD    slot.wide
        call    multiply_by_chosen
        RECALL  rdi, var.shares
        jmp     store_reduced
END_ROUTINE

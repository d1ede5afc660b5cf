; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The arithmetic of the size class PRIME_BITS, under names that end in that number.
;
; resident.inc and blocked.inc each define these routines, on one accumulator. With k = PRIME_BITS,
; a product is a * b / R mod m. It is below 2^(k + 1) if both factors are, and nothing is subtracted:
; it is (a * b + q * m) / R with q below R, so below 2^(2k + 2) / R + m, and R is at least 2^(k + 16).
; A product by 1 is at most m. This holds for any odd m below 2^k.
;
; begin_arithmetic    keeps the stems that round_keys.inc describes
; import_modulus      fma_slot.modulus = MULX's slot.prime, in whatever form the products want
; load                accumulator = the number at rsi
; store               the number at rdi = accumulator, which may then be multiplied but not squared
; square              accumulator = the product of it and itself
; multiply_by_factor  ... of it and fma_slot.factor
; multiply_by_entry   ... of it and the table's entry index_mm
; seal_transit        the block at rdi = `transit`
; unseal_transit      the reverse, at rsi
;
; Requires   BEGIN_ARITHMETIC, and the odd modulus m in fma_slot.modulus
; Leaks      whether a sealed block has changed in memory, which ends the step
;
; They may dirty every register but `work` and the MM registers that the steps name.

; Where the passes fall in the cache's lines moves the speed by up to 2%, so no other code may shift them.
        section .text
        align   64, int3

%if PRIME_BITS == 1024
  %assign NUMBER_BLOCKS 1
  %include "rsa/fma/resident.inc"
%else
  %assign NUMBER_BLOCKS 2
  %assign BLOCK_VECTORS PRIME_BITS / 512 + 1
  %include "rsa/fma/blocked.inc"
%endif

%assign NUMBER_LIMBS    PRIME_BITS / 512 * 10   ; at 1536 bits, two fewer than the blocks hold
%assign SURPLUS_BITS    NUMBER_LIMBS * LIMB_BITS - PRIME_BITS

CONVERSIONS

; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The constants that all size classes share, and one copy of shape.inc for each class.

%include "rsa/step.inc"
%include "rsa/ifma/registers.inc"
%include "rsa/ifma/columns.inc"
%include "rsa/ifma/normalise.inc"
%include "rsa/ifma/paired.inc"
%include "rsa/ifma/montgomery.inc"
%include "rsa/ifma/keystream.inc"

%assign WINDOW_BITS 5
%assign TABLE_ENTRIES 1 << WINDOW_BITS
%assign WINDOWS_PER_DIGIT 12            ; the exponent is cut into digits that fit a lane
%assign DIGIT_BITS WINDOWS_PER_DIGIT * WINDOW_BITS

CONSTANTS
ifma_counting:
%assign counted 0
%rep TABLE_ENTRIES
                        dq counted
  %assign counted counted + 1
%endrep
ifma_block_numbers:     ; the first half of a number's counter blocks; the odd lanes are ignored
%assign counted 0
%rep 4 * MAX_REGS
                        dq counted, 0
  %assign counted counted + 1
%endrep
ifma_one:               dq 1
ifma_limb_mask:         dq (1 << LIMB_BITS) - 1

; SHAPE: chooses the size class that the next inclusion of shape.inc is for.
; The values below are tuned on Zen 5. LOOSE may not pay on Zen 4 or on Intel's CPUs.
%macro SHAPE 6
%assign PRIME_BITS      %1
%assign WAYS            %2              ; how many primes share the registers
%assign REGS            %3              ; registers to a number
%assign LIMBS           %4              ; R = 2^(52 LIMBS), at least 2^16 times any prime
%assign DIGITS_PER_STEP %5              ; bounds the length of a step
%assign LOOSE           %6              ; 0 settles every product: fewer additions, but more waiting
%endmacro

SHAPE 1024, 2, 5, 20, 9, 1
%include "rsa/ifma/shape.inc"
SHAPE 1536, 1, 4, 30, 7, 1
%include "rsa/ifma/shape.inc"
SHAPE 2048, 1, 5, 40, 5, 1
%include "rsa/ifma/shape.inc"

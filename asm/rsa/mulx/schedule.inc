; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Which step does what. The paces keep each step within about 100 microseconds.

PACED table_phase, table_step

%macro MULX_SIZE_CLASS 2
%assign %%prime_bits    %1
%assign %%window_pace   %2              ; windows of the exponent to a step
%assign %%windows       %%prime_bits / (8 * STRIP_BYTES) * WINDOWS_PER_STRIP
%assign %%window_steps  (%%windows + %%window_pace - 1) / %%window_pace
        PACED   window_phase_%1, window_step, %%windows, %%window_pace

SIZE_CLASS %%prime_bits, 64, %%prime_bits / 64, 1
        BLIND_PHASE %%prime_bits, PRIME_P
        PHASE   "table", table_phase, PRIME_P
        PHASE   "power", window_phase_%1, PRIME_P, %%window_steps
        BLIND_PHASE %%prime_bits, PRIME_Q
        PHASE   "table", table_phase, PRIME_Q
        PHASE   "power", window_phase_%1, PRIME_Q, %%window_steps
        CLOSING_PHASES %%prime_bits
END_SIZE_CLASS
%endmacro

MULX_SIZE_CLASS 1024, 42
MULX_SIZE_CLASS 1536, 11
MULX_SIZE_CLASS 2048, 6

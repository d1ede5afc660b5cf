; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Turns the integers of the key, the input and the sealed result into numbers modulo a prime.

%ifnmacro CUTTING_PLAN
; What `cut` needs to fill one register.
struc cutting
.bytes                  resb VECTOR_BYTES       ; which of RAW's bytes each lane takes
.shifts                 resb VECTOR_BYTES
.masks                  resb VECTOR_BYTES
endstruc

; CUTTING_PLAN: the tables that cut k-bit integers into pieces, laid out as limbs are.
%macro CUTTING_PLAN 1
%assign %%piece_bits    %1
  %assign %%register 0
  %rep REGS
    %assign %%table 0
    %rep 3
      %assign %%lane 0
      %rep 8
        %assign %%start %%piece_bits * (%%register + REGS * (%%lane % LANES))
        %if %%table == 0
          %assign %%byte %%lane / LANES * PRIME_BYTES + %%start / 8
          %rep 8
                        db %%byte & 0xff
            %assign %%byte %%byte + 1
          %endrep
        %elif %%table == 1
                        dq %%start % 8
        %elif %%start >= PRIME_BITS
                        dq 0
        %elif %%start + %%piece_bits > PRIME_BITS
                        dq (1 << (PRIME_BITS - %%start)) - 1
        %else
                        dq (1 << %%piece_bits) - 1
        %endif
        %assign %%lane %%lane + 1
      %endrep
      %assign %%table %%table + 1
    %endrep
    %assign %%register %%register + 1
  %endrep
%endmacro

; GATHER_STRIPS: RAW0... = the strips that a routine of asm/common decrypts, from offset edx on.
%macro GATHER_STRIPS 2
%define %%routine       %1
%assign %%strips        %2
  %assign %%strip 0
  %rep %%strips
        call    %%routine
        vinserti64x4 RAW%[%%strip], zmm0, ymm1, 1
        add     edx, STRIP_BYTES
    %assign %%strip %%strip + 1
  %endrep
%endmacro

; CUT_FOR_EACH_PRIME: ends a routine by cutting the one integer in RAW into limbs for each prime.
%macro CUT_FOR_EACH_PRIME 0
  %if WAYS == 2
        vmovdqa64 RAW2, RAW0
        vmovdqa64 RAW3, RAW1
  %endif
        lea     rsi, [LOCAL(limb_plan)]
        jmp     LOCAL(cut)
%endmacro

; FETCH_SECRET: B = that secret of the key, or the next one for q. Uses rdx and rsi.
%macro FETCH_SECRET 1-2 limb_plan
%define %%secret        %1              ; a SECRET_ constant
%define %%plan          %2              ; limb_plan or digit_plan
        mov     edx, %%secret
        add     edx, prime
        lea     rsi, [LOCAL(%%plan)]
        call    LOCAL(fetch_secret)
%endmacro

; FETCH_HALVES: A and B = the upper and the lower k bits of a number. Uses rdx and rsi.
%macro FETCH_HALVES 1
%define %%fetch_half    %1              ; fetch_input or fetch_result
        mov     edx, PRIME_BYTES
        call    LOCAL(%%fetch_half)
        EACH_REGISTER vmovdqa64 A_r, B_r
        xor     edx, edx
        call    LOCAL(%%fetch_half)
%endmacro
%endif

CONSTANTS
LOCAL(limb_plan):       CUTTING_PLAN LIMB_BITS
LOCAL(digit_plan):      CUTTING_PLAN DIGIT_BITS

; cut: B = the WAYS integers of k bits in RAW, cut by the plan at rsi, trimmed
;
; Register   Entry          Exit
; RAW        the integers   dirty
; rsi        the plan       unchanged
; B          -              the pieces
ROUTINE LOCAL(cut)
%assign register 0
%rep REGS
  %xdefine piece B%[register]
        vmovdqa64 piece, [rsi + cutting_size * register + cutting.bytes]
        vmovdqa64 T2, piece
        vpmovb2m k4, piece                              ; from the upper 128 bytes
        vpermi2b piece, RAW0, RAW1
        vpermi2b T2, RAW2, RAW3
        vmovdqu8 piece{k4}, T2
        vpsrlvq piece, piece, [rsi + cutting_size * register + cutting.shifts]
        vpandq  piece, piece, [rsi + cutting_size * register + cutting.masks]
  %assign register register + 1
%endrep
%undef register
        RETURN
END_ROUTINE

; fetch_secret: B = secret number edx of the key, and the next if WAYS = 2, cut by the plan at rsi
;
; Register   Entry                Exit
; edx        a SECRET_ constant   dirty
; rsi        the plan             unchanged
; B          -                    the pieces
ROUTINE LOCAL(fetch_secret)
        imul    edx, edx, PRIME_BYTES
        add     edx, D_HASH_BYTES
        vextracti64x4 file_key, KEYS, 1
        GATHER_STRIPS unseal_key_strip, WAYS * PRIME_STRIPS
        jmp     LOCAL(cut)
END_ROUTINE

; fetch_result: B = k bits of the sealed m, from byte edx on
;
; Register   Entry        Exit
; edx        the offset   dirty
; B          -            the number, for each prime
; rsi        -            dirty
ROUTINE LOCAL(fetch_result)
        GATHER_STRIPS unseal_result_strip, PRIME_STRIPS
        CUT_FOR_EACH_PRIME
END_ROUTINE

; fetch_input: B = k bits of the input, from byte edx on
;
; Register   Entry        Exit
; edx        the offset   unchanged
; B          -            the number, for each prime
; rsi        -            dirty
ROUTINE LOCAL(fetch_input)
%assign strip 0
%rep PRIME_STRIPS
        RECALL_ZMM RAW%[strip], rr_work.input + rdx + STRIP_BYTES * strip, T2
  %assign strip strip + 1
%endrep
        CUT_FOR_EACH_PRIME
END_ROUTINE

; fetch_prime: sets M up for `prime`, from the key
;
; Register         Entry   Exit
; M, N, M_INV      -       set up
; A, B, rdx, rsi   -       dirty
ROUTINE LOCAL(fetch_prime)
        FETCH_SECRET SECRET_P
        jmp     LOCAL(set_up_modulus)
END_ROUTINE

; times_r_squared: A = A * R^2 mod M
;
; The key holds 2^2k mod M. With R = 2^(k + s), three multiplications by that give 2^(3k - 3s), and
; one by 2^6s leaves 2^(2k + 2s).
;
; Requires   M set up for `prime`; A < R
; Ensures    A < 3M
;
; Register      Entry        Exit
; A             the number   the product
; B, rdx, rsi   -            dirty
ROUTINE LOCAL(times_r_squared)
        FETCH_SECRET SECRET_RR_P
%rep 3
        call    LOCAL(multiply)
%endrep
        POWER_OF_TWO B, 6 * SPARE_BITS
        jmp     LOCAL(multiply)
END_ROUTINE

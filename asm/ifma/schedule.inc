; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Which step does what. After the tag check, each prime, or the pair if WAYS = 2, has a prepare_step
; and POWER_STEPS power steps. Then come the recombine_step, a check_step for each, and the release.

%assign PASSES 2 / WAYS

; step: runs the step whose number less one is in eax, and returns its outcome there
ROUTINE LOCAL(step)
        mov     ecx, eax
        SET_LANE_MASKS
        mov     eax, ecx
        xor     prime, prime
        mov     table_step, 1
.next_prime:
        test    eax, eax
        jz      LOCAL(prepare_step)
        cmp     eax, STEPS_PER_PRIME
        jb      LOCAL(power_step)
        sub     eax, STEPS_PER_PRIME
        add     table_step, STEPS_PER_PRIME
        inc     prime
        cmp     prime, PASSES
        jb      .next_prime

        sub     eax, 1
        jb      LOCAL(recombine_step)
        mov     prime, eax
        cmp     prime, PASSES
        jb      LOCAL(check_step)
        jmp     release_result
END_ROUTINE

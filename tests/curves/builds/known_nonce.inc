; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Takes the place of ec/ecdsa/nonce.inc: k is whatever the test has put in rr_work.message.

ROUTINE derive_k
%assign k_limb 0
%rep LIMBS
        mov     acc%[k_limb], [work + rr_work.message + 8 * k_limb]
  %assign k_limb k_limb + 1
%endrep
        RETURN
END_ROUTINE

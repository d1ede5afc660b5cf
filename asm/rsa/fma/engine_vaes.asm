; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The FMA engine again, for a CPU that also has VAES. It stores the same bytes, sooner.

%define FMA_VAES
%include "rsa/fma/schedule.inc"

RSA_ENGINE fma_vaes, WIPE_MM

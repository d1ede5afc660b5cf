; SPDX-License-Identifier: MIT OR GPL-2.0-only

%define PROBE_NAME rr_fma_xmm_probe
%include "rsa/fma/probe.inc"

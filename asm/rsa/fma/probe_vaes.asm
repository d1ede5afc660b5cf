; SPDX-License-Identifier: MIT OR GPL-2.0-only

%define FMA_VAES
%define PROBE_NAME rr_fma_vaes_probe
%include "rsa/fma/probe.inc"

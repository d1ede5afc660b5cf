; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What an operation's last step is made of: the only stores of plaintext.
; No secret enters a GPR.
;
; No check follows that step, so it does everything twice, from the master key on. One copy goes to
; the field and the other to its twin, and core compares them.

CONSTANTS
all_ones:               times 8 dd -1

; PUBLISH_AGREED: publishes the words on which two copies agree. Where they differ, the field gets
; zeros and its twin ones, so that a faulty AES block never reaches memory to be analysed.
%macro PUBLISH_AGREED 5
%define %%first_offset  %1              ; in     the field, from `work`
%define %%first         %2              ; in     ymm, secret; left dirty
%define %%second_offset %3              ; in     the same, as the second copy has reckoned it
%define %%second        %4              ; in     ymm, secret; left dirty
%define %%agreed        %5              ; dirty  ymm
        vpcmpeqd %%agreed, %%first, %%second
        vpand   %%first, %%first, %%agreed
        vpandn  %%agreed, %%agreed, [all_ones]
        vpor    %%second, %%second, %%agreed
        PUBLISH [work + %%first_offset], %%first
        PUBLISH [work + %%second_offset + TWIN], %%second
%endmacro

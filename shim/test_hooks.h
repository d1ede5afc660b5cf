/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A build for tests takes the parameter test_hooks=WORD,WORD. Each word stands in for hardware that
 * no emulator has, or plants a fault that a test must find. In any other build it is all dead code.
 */
#ifndef RR_TEST_HOOKS_H
#define RR_TEST_HOOKS_H

#include <linux/string.h>

#ifdef RR_TEST_BUILD
extern char *rr_test_hooks;
#define rr_test_hook(word) (strstr(rr_test_hooks, word) != NULL)
#else
#define rr_test_hook(word) false
#endif

#endif

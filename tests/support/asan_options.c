// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * For the programs that load a module under AddressSanitizer.
 *
 * GCC 12's runtime guesses the bounds of a module's thread-local block from its address. When the
 * block happens to start 16 bytes into a page, the guess is wild and the leak check crashes on it.
 * The check does not need the guess: it already scans whatever the dynamic linker allocated.
 */
#include <sanitizer/asan_interface.h>

__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}

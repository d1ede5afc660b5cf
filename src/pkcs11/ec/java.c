// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "ec.h"

#include <link.h>
#include <string.h>

static bool host_is_java;

static int is_javas_binding(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/libj2pkcs11.") != NULL;
}

/* That library is what loads this module, so it is there already. */
__attribute__((constructor)) static void look_for_java(void)
{
    host_is_java = dl_iterate_phdr(is_javas_binding, NULL);
}

bool rr_key_would_break_java(const regrsa_public_key *key)
{
    return host_is_java && regrsa_public_key_type(key) == REGRSA_KEY_ED25519;
}

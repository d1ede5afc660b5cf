// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "wiping_free.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

typedef void free_function(void *block);

static _Thread_local bool is_wiping;

void rr_set_wiping_free(bool wipes)
{
    is_wiping = wipes;
}

/* NULL for a block that dlsym() itself frees, which is then left allocated. */
static free_function *next_free(void)
{
    static free_function *_Atomic next;
    static _Thread_local volatile bool is_looking;

    if (!next && !is_looking) {
        is_looking = true;
        next = (free_function *)dlsym(RTLD_NEXT, "free");
        is_looking = false;
    }
    return next;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's is reserved */
__attribute__((visibility("default"))) void free(void *block)
{
    free_function *const next = next_free();

    if (block && is_wiping)
        explicit_bzero(block, malloc_usable_size(block));
    if (next)
        next(block);
}

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The token's random generator, which is the kernel's. */
#include "call.h"

#include <errno.h>
#include <sys/random.h>

// NOLINTNEXTLINE(readability-non-const-parameter): the standard's types have no const
CK_RV C_SeedRandom(CK_SESSION_HANDLE session, CK_BYTE *seed, CK_ULONG seed_len)
{
    RR_ENTER(call, RR_SESSION, session);

    return seed || !seed_len ? CKR_RANDOM_SEED_NOT_SUPPORTED : CKR_ARGUMENTS_BAD;
}

CK_RV C_GenerateRandom(CK_SESSION_HANDLE session, CK_BYTE *random_data, CK_ULONG random_len)
{
    RR_ENTER(call, RR_SESSION, session);

    if (!random_data && random_len)
        return CKR_ARGUMENTS_BAD;
    for (size_t done = 0; done < random_len;) {
        const ssize_t got = getrandom(random_data + done, random_len - done, 0);

        if (got < 0 && errno != EINTR)
            return CKR_FUNCTION_FAILED;
        done += got < 0 ? 0 : (size_t)got;
    }
    return CKR_OK;
}

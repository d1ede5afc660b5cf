// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "confine.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <openssl/err.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/user.h>

enum {
    GUARD_BYTES = 16 * PAGE_SIZE,
    STACK_BYTES = 256 * 1024,
    SPARE_BYTES = 2 * PAGE_SIZE,
    AREA_BYTES = GUARD_BYTES + STACK_BYTES + SPARE_BYTES,
};

/* Mirrored in confine_call.asm. */
enum vector_width { XMM_REGISTERS, YMM_REGISTERS, ZMM_REGISTERS };

regrsa_status rr_call_on_stack(void *argument, rr_confined_function *function, void *stack_top,
                               enum vector_width width, void **left_at);
regrsa_status rr_call_back(void *argument, rr_confined_function *function, void *left_at,
                           enum vector_width width);

/* Where this thread left its own stack; NULL while it is on it. */
static _Thread_local void *callers_stack;

static enum vector_width widest_vectors(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return ZMM_REGISTERS;
    return __builtin_cpu_supports("avx") ? YMM_REGISTERS : XMM_REGISTERS;
}

static void wipe_signal_stack(void)
{
    stack_t signal_stack;

    if (sigaltstack(NULL, &signal_stack) == 0 &&
        !(signal_stack.ss_flags & (SS_DISABLE | SS_ONSTACK)))
        rr_wipe(signal_stack.ss_sp, signal_stack.ss_size);
}

/* The stack is short-lived, so it is locked only if the limit leaves room for guarded pages. */
static void try_to_lock(uint8_t *stack)
{
    if (mlock(stack, STACK_BYTES + SPARE_BYTES) == 0)
        munlock(stack + STACK_BYTES, SPARE_BYTES);
}

static regrsa_status run_on(uint8_t *stack, rr_confined_function *function, void *argument)
{
    /* A child that another thread forks would keep a copy that nothing wipes. */
    if (mprotect(stack, STACK_BYTES + SPARE_BYTES, PROT_READ | PROT_WRITE) != 0 ||
        madvise(stack, STACK_BYTES, MADV_DONTDUMP) != 0 ||
        madvise(stack, STACK_BYTES, MADV_DONTFORK) != 0)
        return rr_fail_errno("cannot prepare a stack");
    try_to_lock(stack);

    ERR_set_mark();
    const regrsa_status status =
        rr_call_on_stack(argument, function, stack + STACK_BYTES, widest_vectors(), &callers_stack);
    callers_stack = NULL;
    rr_wipe(stack, STACK_BYTES);
    wipe_signal_stack();
    ERR_pop_to_mark();
    return status;
}

regrsa_status rr_confine(rr_confined_function *function, void *argument)
{
    RR_KEEP_HOST_STATE;

    if (callers_stack)
        return function(argument);
    RR_TRY(rr_crypto_start());

    uint8_t *area = mmap(NULL, AREA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return rr_fail_errno("cannot map a stack");

    const regrsa_status status = run_on(area + GUARD_BYTES, function, argument);
    munmap(area, AREA_BYTES);
    return status;
}

regrsa_status rr_call_outside(rr_confined_function *function, void *argument)
{
    void *const left_at = callers_stack;

    if (!left_at)
        return function(argument);
    callers_stack = NULL;
    const regrsa_status status = rr_call_back(argument, function, left_at, widest_vectors());
    callers_stack = left_at;
    return status;
}

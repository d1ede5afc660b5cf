// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "guarded_page.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, AREA_BYTES = 3 * PAGE_SIZE };

/* A process has only 15 keys, so all pages share one. Threads start with it closed. */
static int protection_key = -1;

/* The pages that are not memfd_secret's. A forked child has to lock them again. */
static LIST_HEAD(, rr_guarded_page) ordinary_pages = LIST_HEAD_INITIALIZER(ordinary_pages);

void rr_guarded_page_enter(const struct rr_guarded_page *page)
{
    if (page->protections & REGRSA_INFO_PROTECTION_KEY)
        pkey_set(protection_key, 0);
}

void rr_guarded_page_leave(const struct rr_guarded_page *page)
{
    if (page->protections & REGRSA_INFO_PROTECTION_KEY)
        pkey_set(protection_key, PKEY_DISABLE_ACCESS);
}

/* Not mlock(), which sanitizers replace with a function that does nothing. */
static bool lock_in_memory(const struct rr_guarded_page *page)
{
    return syscall(SYS_mlock, page->bytes, PAGE_SIZE) == 0;
}

static void lock_pages_in_child(void)
{
    for (struct rr_guarded_page *page = LIST_FIRST(&ordinary_pages); page;
         page = LIST_NEXT(page, link)) {
        rr_guarded_page_enter(page);
        (void)lock_in_memory(page); /* fork has no way to fail here; the parent's limit held */
        rr_guarded_page_leave(page);
    }
}

static void prepare_process(void)
{
    protection_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    pthread_atfork(NULL, NULL, lock_pages_in_child);
}

static regrsa_status fail_to_lock(void)
{
    (void)rr_fail_errno("cannot lock a page for the master key");
    rr_set_hint("raise the limit on locked memory (ulimit -l, or LimitMEMLOCK= in systemd)");
    return REGRSA_ERR_MEMORY;
}

/* A memfd_secret page is a file's, and to grow one past the limit on file sizes raises SIGXFSZ. */
static int open_secret_file(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= PAGE_SIZE)
        return (int)syscall(SYS_memfd_secret, O_CLOEXEC);
    errno = EPERM;
    return -1;
}

static regrsa_status map_secret_page(struct rr_guarded_page *page, int file)
{
    page->protections = REGRSA_INFO_MEMFD_SECRET;
    if (ftruncate(file, PAGE_SIZE) != 0 ||
        mmap(page->bytes, PAGE_SIZE, READ_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        return fail_to_lock();

    /*
     * The first write may exceed the limit too. Ours would get SIGBUS; the kernel's just fails.
     * Not getrandom(), which from glibc 2.41 writes without entering the kernel.
     */
    if (TEMP_FAILURE_RETRY(syscall(SYS_getrandom, page->bytes, 1, 0)) == 1)
        return REGRSA_OK;
    if (errno != EFAULT)
        return rr_fail_errno("cannot get random bytes");
    errno = ENOMEM;
    return fail_to_lock();
}

static regrsa_status map_page(struct rr_guarded_page *page)
{
    const int file = open_secret_file();

    if (file >= 0) {
        const regrsa_status status = map_secret_page(page, file);

        close(file);
        return status;
    }
    /* Settle for less only where the call is absent or forbidden, not when resources run out. */
    if (errno != ENOSYS && errno != EPERM && errno != EACCES)
        return rr_fail_errno("cannot get a page for the master key");
    if (mprotect(page->bytes, PAGE_SIZE, READ_WRITE) != 0 ||
        madvise(page->bytes, PAGE_SIZE, MADV_DONTDUMP) != 0 || !lock_in_memory(page))
        return fail_to_lock();
    page->protections = 0;
    return REGRSA_OK;
}

regrsa_status rr_guarded_page_open(struct rr_guarded_page *page)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint8_t *area = mmap(NULL, AREA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (area == MAP_FAILED)
        return rr_fail_errno("cannot map a page for the master key");
    pthread_once(&once, prepare_process);
    page->bytes = area + PAGE_SIZE;

    const regrsa_status status = map_page(page);
    if (status != REGRSA_OK) {
        munmap(area, AREA_BYTES);
        return status;
    }
    if (protection_key >= 0 &&
        pkey_mprotect(page->bytes, PAGE_SIZE, READ_WRITE, protection_key) == 0)
        page->protections |= REGRSA_INFO_PROTECTION_KEY;
    if (!(page->protections & REGRSA_INFO_MEMFD_SECRET)) {
        rr_lock();
        LIST_INSERT_HEAD(&ordinary_pages, page, link);
        rr_unlock();
    }
    return REGRSA_OK;
}

void rr_guarded_page_fill(const struct rr_guarded_page *page, const uint8_t *secret, size_t size)
{
    rr_guarded_page_enter(page);
    memcpy(page->bytes, secret, size);
    rr_guarded_page_leave(page);
}

void rr_guarded_page_erase(const struct rr_guarded_page *page)
{
    /* A memfd_secret page is shared with children; the kernel clears it after its last user. */
    if (page->protections & REGRSA_INFO_MEMFD_SECRET) {
        (void)mmap(page->bytes, PAGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                   0);
        return;
    }
    rr_guarded_page_enter(page);
    explicit_bzero(page->bytes, PAGE_SIZE);
    rr_guarded_page_leave(page);
}

void rr_guarded_page_close(struct rr_guarded_page *page)
{
    if (!(page->protections & REGRSA_INFO_MEMFD_SECRET)) {
        rr_lock();
        LIST_REMOVE(page, link);
        rr_unlock();
        rr_guarded_page_erase(page);
    }
    munmap(page->bytes - PAGE_SIZE, AREA_BYTES);
}

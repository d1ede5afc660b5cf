// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "handles.h"

#include <search.h>

static void *tree;
static CK_OBJECT_HANDLE next_handle = 1;

/* Ranges that overlap are equal. */
static int compare(const void *one, const void *other)
{
    const struct rr_handles *first = one;
    const struct rr_handles *second = other;

    if (first->first < second->first)
        return second->first - first->first < first->count ? 0 : -1;
    return first->first - second->first < second->count ? 0 : 1;
}

bool rr_handles_add(struct rr_handles *handles)
{
    handles->first = next_handle;
    next_handle += handles->count;
    if (tsearch(handles, &tree, compare))
        return true;
    handles->first = 0;
    return false;
}

void rr_handles_remove(const struct rr_handles *handles)
{
    if (rr_handles_find(handles->first) == handles)
        tdelete(handles, &tree, compare);
}

void rr_handles_move(struct rr_handles *to, const struct rr_handles *from)
{
    to->first = from->first;
    *(struct rr_handles **)tfind(from, &tree, compare) = to;
}

const struct rr_handles *rr_handles_find(CK_OBJECT_HANDLE handle)
{
    struct rr_handles **found =
        tfind(&(struct rr_handles){.first = handle, .count = 1}, &tree, compare);

    return found ? *found : NULL;
}

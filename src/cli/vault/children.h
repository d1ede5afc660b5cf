// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Ends all that a remote shell has started. A process group of its own would be simpler, but ssh
 * could then no longer ask at the terminal.
 */
#ifndef RR_CLI_CHILDREN_H
#define RR_CLI_CHILDREN_H

/* Makes orphaned descendants our children. Returns the children so far, for the caller to free. */
char *rr_adopt_orphans(void);

/* Ends and reaps every descendant but those in `earlier`, which rr_adopt_orphans() gave. */
void rr_end_children(const char *earlier);

#endif

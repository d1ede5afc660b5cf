/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* "import --in-place" and "export --in-place". */
#ifndef RR_CLI_IN_PLACE_H
#define RR_CLI_IN_PLACE_H

#include "cli/command.h"

enum rr_exit rr_import_in_place(const struct rr_call *call);
enum rr_exit rr_export_in_place(const struct rr_call *call);

/* Refuses --output with --in-place, and several operands without it. */
bool rr_check_in_place_usage(const struct rr_call *call);

#endif

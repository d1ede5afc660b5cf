// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Shows a vault's slots. */
#ifndef RR_CLI_SLOT_LIST_H
#define RR_CLI_SLOT_LIST_H

#include "lib/private/slots.h"

const char *rr_slot_kind_name(regrsa_slot_kind kind);

void rr_print_slots(const regrsa_slot_list *list);
bool rr_print_slots_as_json(const regrsa_slot_list *list);

#endif

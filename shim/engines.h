/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engines that the module offers. The set is fixed before the device exists. */
#ifndef RR_ENGINES_H
#define RR_ENGINES_H

#include "core/engine.h"

/* Offers the engine that the module's parameter names, or each that this CPU can run. */
int rr_engines_init(void);

/* The engine of that name if it is offered, else NULL. "auto" names the fastest. */
const struct rr_engine *rr_offered_engine(const char *name);

#endif

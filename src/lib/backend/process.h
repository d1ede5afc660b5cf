/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The backend that needs no module: steps run in this process, with signals blocked. */
#ifndef RR_PROCESS_BACKEND_H
#define RR_PROCESS_BACKEND_H

#include "backend.h"
#include "core/engine.h"

extern const struct rr_backend rr_process_backend;

/* With a NULL `master` the backend is locked, and good only for describing and unlocking once. */
regrsa_status rr_process_open(void **state, const struct rr_engine *engine,
                              const struct rr_master *master);

#endif

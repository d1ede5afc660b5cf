# SPDX-License-Identifier: MIT OR GPL-2.0-only
# The service behind "regrsa agent", which the command links in.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(regrsa_agent OBJECT ${sources})
target_compile_definitions(regrsa_agent PRIVATE _GNU_SOURCE)
target_link_libraries(regrsa_agent PRIVATE regrsa_internal Threads::Threads)

# SPDX-License-Identifier: MIT OR GPL-2.0-only
add_executable(import_and_wait import_and_wait.c)
target_link_libraries(import_and_wait PRIVATE regrsa)

regrsa_add_python_test(wrappings test_wrappings.py)
regrsa_add_python_test(refusals test_refusals.py)
regrsa_add_python_test(third_party test_third_party.py "RR_VECTORS=${REGRSA_SHARED_VECTORS}")
regrsa_add_python_test(wiping test_wiping.py "RR_IMPORT_AND_WAIT=$<TARGET_FILE:import_and_wait>")

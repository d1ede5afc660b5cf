# SPDX-License-Identifier: MIT OR GPL-2.0-only
regrsa_add_python_test(wrappings test_wrappings.py)
get_property(botan GLOBAL PROPERTY REGRSA_BOTAN_SONAME)
regrsa_add_python_test(refusals test_refusals.py RR_BOTAN=${botan})
regrsa_add_python_test(rare_files test_rare_files.py)
regrsa_add_python_test(conversions test_conversions.py)
regrsa_add_python_test(third_party test_third_party.py "RR_VECTORS=${REGRSA_SHARED_VECTORS}")
regrsa_add_python_test(wiping test_wiping.py RR_LIBRARY_CALL=$<TARGET_FILE:library_call>)

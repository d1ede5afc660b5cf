# SPDX-License-Identifier: MIT OR GPL-2.0-only
if(NOT TARGET regrsa_cli)
  return()
endif()

add_library(repeating_random MODULE repeating_random.c)

foreach(name slots rotation crashes tpm remote sealing leftovers releases guests)
  regrsa_add_python_test(${name} test_${name}.py RR_LIBRARY=$<TARGET_FILE:regrsa>
    RR_REPEATING_RANDOM=$<TARGET_FILE:repeating_random>
    RR_MODULE_BUILD=${PROJECT_BINARY_DIR}/tests/guest/module-6.12)
  set_tests_properties(vault.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()
set_tests_properties(vault.releases vault.guests PROPERTIES LABELS "vault;full" TIMEOUT 7200)

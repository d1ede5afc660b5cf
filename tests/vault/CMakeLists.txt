# SPDX-License-Identifier: MIT OR GPL-2.0-only
if(NOT TARGET regrsa_cli)
  return()
endif()

foreach(name slots rotation crashes tpm remote leftovers releases)
  regrsa_add_python_test(${name} test_${name}.py RR_LIBRARY=$<TARGET_FILE:regrsa>)
  set_tests_properties(vault.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()

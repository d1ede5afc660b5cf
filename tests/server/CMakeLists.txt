# SPDX-License-Identifier: MIT OR GPL-2.0-only
foreach(name scan in_place ssh_agent host_keys jwk)
  regrsa_add_python_test(${name} test_${name}.py RR_SHARED_VECTORS=${REGRSA_SHARED_VECTORS})
  set_tests_properties(server.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()

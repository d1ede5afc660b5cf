regrsa_add_python_test(ifma test_ifma_guest.py
  RR_BOCHS_BUILD=${CMAKE_CURRENT_BINARY_DIR}
  RR_SIGNER=$<TARGET_FILE:guest_signer>
  RR_ENGINE_TEST=$<TARGET_FILE:ifma_test>
  RR_LIBRARY_TEST=$<TARGET_FILE:lib_correctness_test>
  RR_OWN_VECTORS=${PROJECT_SOURCE_DIR}/test-vectors
  RR_SHARED_VECTORS=${REGRSA_SHARED_VECTORS})
set_tests_properties(bochs.ifma PROPERTIES
  LABELS "bochs;full" TIMEOUT 14400
  ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/guest)

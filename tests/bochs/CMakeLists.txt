set(common RR_LIBRARY_TEST=$<TARGET_FILE:lib_correctness_test>
           RR_OWN_VECTORS=${PROJECT_SOURCE_DIR}/test-vectors
           RR_SHARED_VECTORS=${REGRSA_SHARED_VECTORS})

regrsa_add_python_test(module test_module.py ${common}
  RR_BOCHS_BUILD=${CMAKE_CURRENT_BINARY_DIR}
  RR_SIGNER=$<TARGET_FILE:guest_signer>)
regrsa_add_python_test(user_space test_user_space.py ${common}
  RR_ENGINE_TEST=$<TARGET_FILE:ifma_test>
  RR_CONFINE_TEST=$<TARGET_FILE:confine_test>
  RR_CURVES_TEST=$<TARGET_FILE:curves_test>
  RR_CHECKER_TEST=$<TARGET_FILE:checker_test>
  RR_SIGNER=$<TARGET_FILE:rr_signer>
  RR_SPILLING_SIGNER=$<TARGET_FILE:rr_spilling_signer>
  RR_LIBRARY_CALL=$<TARGET_FILE:library_call>)
set(tests ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(bochs.module bochs.user_space PROPERTIES
  LABELS "bochs;full" TIMEOUT 14400
  ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${tests}/guest:${tests}/scan)

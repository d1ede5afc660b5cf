# Keys on the curves, through each front end and backend. The engines' own tests are in ../curves.
add_executable(curve_signer signer.c)
target_link_libraries(curve_signer PRIVATE regrsa)

set(environment
    "RR_VECTORS=${REGRSA_SHARED_VECTORS}"
    RR_LIBRARY=$<TARGET_FILE:regrsa>
    RR_LIBRARY_CALL=$<TARGET_FILE:library_call>
    RR_MODULE=$<TARGET_FILE:regrsa_provider>
    RR_PKCS11=$<TARGET_FILE:regrsa_pkcs11>
    RR_SIGNER=$<TARGET_FILE:curve_signer>)
set(python_path "")
foreach(folder bench/pkcs11 bench/tls tests/agent tests/guest tests/import tests/pkcs11)
  list(APPEND python_path PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/${folder})
endforeach()

foreach(name import commands library agent provider token scan)
  regrsa_add_python_test(${name} test_${name}.py ${environment})
  set_tests_properties(curve_keys.${name} PROPERTIES ENVIRONMENT_MODIFICATION "${python_path}")
endforeach()

regrsa_add_python_test(guest test_guest.py ${environment} RR_SERIES=6.12
  RR_GUEST_BUILD=${PROJECT_BINARY_DIR}/tests/guest RR_DEVICE_TEST=$<TARGET_FILE:device_test>)
set_tests_properties(curve_keys.guest PROPERTIES
  ENVIRONMENT_MODIFICATION "${python_path}" LABELS "curve_keys;full" TIMEOUT 3600)

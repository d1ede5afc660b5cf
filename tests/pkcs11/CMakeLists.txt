add_subdirectory(${PROJECT_SOURCE_DIR}/bench/pkcs11 bench)

# add_sanitized_module(TARGET OPTION...): a copy of the module that is built with those options.
function(add_sanitized_module target)
  get_target_property(sources regrsa_pkcs11 SOURCES)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} SYSTEM PRIVATE ${REGRSA_P11_KIT_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -O0 ${ARGN})
  target_link_libraries(${target} PRIVATE regrsa_internal OpenSSL::Crypto ${ARGN})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
endfunction()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_sanitized_module(pkcs11_sanitized ${sanitizers})
add_executable(pkcs11_api_test token.cpp token_test.cpp operations_test.cpp lifecycle_test.cpp
               directory_test.cpp certificates_test.cpp session_objects_test.cpp twin_test.cpp
               $<TARGET_OBJECTS:asan_defaults>)
regrsa_use_gtest(pkcs11_api_test)
target_include_directories(pkcs11_api_test SYSTEM PRIVATE ${REGRSA_P11_KIT_INCLUDE_DIR})
target_compile_definitions(pkcs11_api_test
                           PRIVATE REGRSA_PKCS11_MODULE="$<TARGET_FILE:pkcs11_sanitized>")
target_link_libraries(pkcs11_api_test PRIVATE regrsa_test_support ${sanitizers})
add_dependencies(pkcs11_api_test pkcs11_sanitized)
add_test(NAME pkcs11.api COMMAND pkcs11_api_test)
set_tests_properties(pkcs11.api PROPERTIES LABELS pkcs11)

add_sanitized_module(pkcs11_tsan -fsanitize=thread)
add_executable(pkcs11_signer_tsan ${PROJECT_SOURCE_DIR}/bench/pkcs11/signer.c)
target_compile_options(pkcs11_signer_tsan PRIVATE -fsanitize=thread)
target_link_libraries(pkcs11_signer_tsan PRIVATE regrsa_pkcs11_client -fsanitize=thread)

add_custom_target(pkcs11_test_programs)
add_dependencies(pkcs11_test_programs regrsa_cli regrsa_pkcs11 regrsa_pkcs11_signer rr_scan
                 pkcs11_api_test pkcs11_tsan pkcs11_signer_tsan)

set(environment
    RR_PKCS11=$<TARGET_FILE:regrsa_pkcs11>
    RR_SIGNER=$<TARGET_FILE:regrsa_pkcs11_signer>
    RR_TSAN_PKCS11=$<TARGET_FILE:pkcs11_tsan>
    RR_TSAN_SIGNER=$<TARGET_FILE:pkcs11_signer_tsan>
    RR_MODULE_BUILD=${PROJECT_BINARY_DIR}/tests/guest/module)
set(python_path PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/bench/tls
                PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/bench/pkcs11)
foreach(name recipes clients scan guest)
  regrsa_add_python_test(${name} test_${name}.py ${environment})
  set_tests_properties(pkcs11.${name} PROPERTIES ENVIRONMENT_MODIFICATION "${python_path}")
endforeach()
set_tests_properties(pkcs11.guest PROPERTIES LABELS "pkcs11;full")

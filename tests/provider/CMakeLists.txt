add_subdirectory(${PROJECT_SOURCE_DIR}/bench/tls tls)

# The tests of the API run on a copy of the provider that is built with sanitizers.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
get_target_property(sources regrsa_provider SOURCES)
add_library(provider_sanitized MODULE ${sources})
target_compile_definitions(provider_sanitized PRIVATE _GNU_SOURCE)
target_compile_options(provider_sanitized PRIVATE ${sanitizers})
target_link_libraries(provider_sanitized PRIVATE regrsa_internal OpenSSL::Crypto ${sanitizers})

add_executable(provider_api_test
               site.cpp loading_test.cpp signature_test.cpp cipher_test.cpp lifecycle_test.cpp
               twin_test.cpp $<TARGET_OBJECTS:asan_defaults>)
regrsa_use_gtest(provider_api_test)
target_compile_definitions(provider_api_test
                           PRIVATE REGRSA_PROVIDER_MODULE="$<TARGET_FILE:provider_sanitized>"
                                   REGRSA_PROVIDER_GUIDE="${PROJECT_SOURCE_DIR}/docs/provider.md")
target_link_libraries(provider_api_test
                      PRIVATE regrsa_test_support ${sanitizers})
add_dependencies(provider_api_test provider_sanitized)
add_test(NAME provider.api COMMAND provider_api_test)
set_tests_properties(provider.api PROPERTIES LABELS provider)

add_executable(provider_exit_with_live_keys exit_with_live_keys.c $<TARGET_OBJECTS:asan_defaults>)
target_link_libraries(provider_exit_with_live_keys PRIVATE OpenSSL::Crypto ${sanitizers})

add_executable(provider_host host.c)
target_compile_definitions(provider_host PRIVATE _GNU_SOURCE)
target_link_libraries(provider_host PRIVATE OpenSSL::Crypto Threads::Threads)

add_custom_target(provider_test_programs)
add_dependencies(provider_test_programs regrsa_cli regrsa_provider regrsa_handshakes
                 provider_api_test provider_exit_with_live_keys provider_host)

set(REGRSA_OPENSSL_COMMAND openssl CACHE STRING "The command of the OpenSSL that is built against")
set(environment
    RR_MODULE=$<TARGET_FILE:regrsa_provider>
    RR_SANITIZED_MODULE=$<TARGET_FILE:provider_sanitized>
    RR_EXIT_WITH_LIVE_KEYS=$<TARGET_FILE:provider_exit_with_live_keys>
    RR_HOST=$<TARGET_FILE:provider_host>
    RR_HANDSHAKES=$<TARGET_FILE:regrsa_handshakes>
    RR_OPENSSL=${REGRSA_OPENSSL_COMMAND}
    RR_MODULE_BUILD=${PROJECT_BINARY_DIR}/tests/guest/module)
set(python_path PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/bench/tls)
foreach(name commands host setup servers scan guide guest)
  regrsa_add_python_test(${name} test_${name}.py ${environment})
  set_tests_properties(provider.${name} PROPERTIES ENVIRONMENT_MODIFICATION "${python_path}")
endforeach()

# Only that the benchmark runs; no figure is judged.
add_test(NAME provider.benchmark
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/tls/compare.py
                 --regrsa $<TARGET_FILE:regrsa_cli> --module $<TARGET_FILE:regrsa_provider>
                 --client $<TARGET_FILE:regrsa_handshakes> --clients 2 --rounds 1 --seconds 0)
set_tests_properties(provider.benchmark PROPERTIES
                     LABELS provider SKIP_REGULAR_EXPRESSION "this needs Debian's packages")

function(test_with_openssl version labels)
  add_test(NAME provider.openssl-${version}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/other_openssl.sh ${version} ${PROJECT_SOURCE_DIR}
                   ${CMAKE_CURRENT_BINARY_DIR}/openssl-${version} -G ${CMAKE_GENERATOR}
                   -DREGRSA_WERROR=${REGRSA_WERROR}
                   -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
                   -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
  set_tests_properties(provider.openssl-${version} PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE 77 COST 2)
endfunction()
test_with_openssl(4.0 provider)
test_with_openssl(3.5 "provider;full")
test_with_openssl(3.0.13 "provider;full") # the oldest that is supported

# The module's tests use the signer too, and may have come here first.
if(TARGET regrsa_pkcs11_signer)
  return()
endif()

add_library(regrsa_pkcs11_client STATIC client.c)
target_include_directories(regrsa_pkcs11_client SYSTEM PUBLIC ${REGRSA_P11_KIT_INCLUDE_DIR})
target_link_libraries(regrsa_pkcs11_client PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_executable(regrsa_pkcs11_signer signer.c)
target_link_libraries(regrsa_pkcs11_signer PRIVATE regrsa_pkcs11_client)

if(NOT REGRSA_BUILD_BENCH)
  return()
endif()

find_package(benchmark REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(regrsa_pkcs11_rates rates.cpp ../pairs.cpp)
target_link_libraries(regrsa_pkcs11_rates PRIVATE regrsa_pkcs11_client regrsa benchmark::benchmark)

set(compare ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/tls
            ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_tokens.py
            --regrsa $<TARGET_FILE:regrsa_cli> --module $<TARGET_FILE:regrsa_pkcs11>
            --signer $<TARGET_FILE:regrsa_pkcs11_signer> --rates $<TARGET_FILE:regrsa_pkcs11_rates>)
add_custom_target(bench-pkcs11 COMMAND ${compare} USES_TERMINAL)

if(REGRSA_BUILD_TESTS)
  # Only that the benchmark runs; no figure is judged.
  add_test(NAME pkcs11.benchmark COMMAND ${compare} --bits 1024 --keys 2 --sessions 2 --pairs 1
                                      --runs 1)
  set_tests_properties(pkcs11.benchmark PROPERTIES
                       LABELS pkcs11 SKIP_REGULAR_EXPRESSION "this needs Debian's package")
endif()

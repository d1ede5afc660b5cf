add_library(regrsa_test_support STATIC basics.cpp number.cpp rsa_key.cpp vault.cpp)
target_include_directories(regrsa_test_support PUBLIC
  ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(regrsa_test_support PUBLIC regrsa_static OpenSSL::Crypto)

# Lazy binding saves the vector registers on the stack: the harder case for leftovers.
add_executable(library_call library_call.c)
target_link_libraries(library_call PRIVATE regrsa)
target_link_options(library_call PRIVATE LINKER:-z,lazy)

# regrsa_add_gtest(TARGET SOURCE...): a GoogleTest program, with each of its cases a CTest test
# that is named and labelled after the calling directory.
function(regrsa_add_gtest target)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE regrsa_test_support GTest::gtest_main)
  # Optimising GoogleTest's macros triples the build time, and the work is done elsewhere.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0 -g1>)
  gtest_discover_tests(${target} TEST_PREFIX ${part}. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${part})
endfunction()

# regrsa_add_python_test(NAME SCRIPT [VARIABLE=VALUE...]): a unittest script that can import
# support.py, memscan.py and the guest harness, and finds the command in RR_COMMAND.
function(regrsa_add_python_test name script)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  set(environment ${ARGN} "RR_COMMAND=$<TARGET_FILE:regrsa_cli>" "RR_SCAN=$<TARGET_FILE:rr_scan>"
      "PYTHONPATH=${tests}/support:${REGRSA_PYTHON_TOOLS}" PYTHONDONTWRITEBYTECODE=1)
  add_test(NAME ${part}.${name}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} -v)
  # CTest starts the costliest first, so that no long test is left to run alone at the end.
  set(cost 1)
  if("${part}.${name}" MATCHES guest)
    set(cost 3)
  endif()
  set_tests_properties(${part}.${name} PROPERTIES
    COST ${cost} LABELS ${part} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

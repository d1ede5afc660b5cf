add_library(regrsa_test_support STATIC basics.cpp number.cpp rsa_key.cpp vault.cpp)
target_include_directories(regrsa_test_support PUBLIC
  ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(regrsa_test_support PUBLIC regrsa_static OpenSSL::Crypto)

add_library(asan_defaults OBJECT asan_options.c)

# Lazy binding saves the vector registers on the stack: the harder case for leftovers.
add_executable(library_call library_call.c)
target_link_libraries(library_call PRIVATE regrsa)
target_link_options(library_call PRIVATE LINKER:-z,lazy)

# Parsing GoogleTest's and the standard library's headers is half of a test file's build.
set(REGRSA_TEST_HEADERS gtest/gtest.h algorithm filesystem fstream functional map random set span
    thread unordered_map)
list(TRANSFORM REGRSA_TEST_HEADERS REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
set(REGRSA_TEST_HEADERS ${REGRSA_TEST_HEADERS} PARENT_SCOPE)

# Optimising GoogleTest's macros triples the build time, and the work is done elsewhere.
add_library(regrsa_gtest_options INTERFACE)
target_compile_options(regrsa_gtest_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O0 -g1 -fPIC>)
target_link_libraries(regrsa_gtest_options INTERFACE GTest::gtest_main)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(regrsa_gtest_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(regrsa_gtest_headers PRIVATE regrsa_gtest_options)
target_precompile_headers(regrsa_gtest_headers PRIVATE ${REGRSA_TEST_HEADERS})

# regrsa_use_gtest(TARGET): builds a target with GoogleTest, as quickly as can be.
function(regrsa_use_gtest target)
  target_link_libraries(${target} PRIVATE regrsa_gtest_options)
  target_precompile_headers(${target} REUSE_FROM regrsa_gtest_headers)
endfunction()

# regrsa_add_gtest(TARGET SOURCE...): a GoogleTest program, with each of its cases a CTest test
# that is named and labelled after the calling directory.
function(regrsa_add_gtest target)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE regrsa_test_support)
  regrsa_use_gtest(${target})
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

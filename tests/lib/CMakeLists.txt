add_library(lib_test_helpers STATIC calls.cpp vectors.cpp)
target_link_libraries(lib_test_helpers PUBLIC regrsa_test_support)
target_compile_options(lib_test_helpers PRIVATE -O0 -g1)
target_include_directories(lib_test_helpers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(lib_test_helpers PUBLIC
  OWN_VECTORS="${PROJECT_SOURCE_DIR}/test-vectors" SHARED_VECTORS="${REGRSA_SHARED_VECTORS}"
  FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

# The objects are apart from the programs so that hardening/ can link them with sanitizers.
function(add_library_test program)
  add_library(${program}_objects OBJECT ${ARGN})
  target_link_libraries(${program}_objects PUBLIC lib_test_helpers GTest::gtest_main)
  regrsa_use_gtest(${program}_objects)
  regrsa_add_gtest(${program})
  target_link_libraries(${program} PRIVATE ${program}_objects)
endfunction()

# Holds on every backend and engine, so the guests run it too; see support/vault.h and vectors.h.
add_library_test(lib_correctness_test results_test.cpp schemes_test.cpp sharing_test.cpp)
add_library_test(lib_test
  host_test.cpp process_backend_test.cpp sealed_key_test.cpp settings_test.cpp unpadding_test.cpp
  vault_test.cpp writing_test.cpp)

regrsa_add_gtest(confine_test confine_test.cpp)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)

if(TARGET regrsa_cli)
  regrsa_add_python_test(leftovers test_leftovers.py
    RR_LIBRARY_CALL=$<TARGET_FILE:library_call>)
  add_executable(dumping_host dumping_host.c)
  target_link_libraries(dumping_host PRIVATE regrsa)
  regrsa_add_python_test(core_dumps test_core_dumps.py RR_DUMPING_HOST=$<TARGET_FILE:dumping_host>)
  regrsa_add_python_test(status test_status.py)
  regrsa_add_python_test(shared_library test_shared_library.py
    RR_LIBRARY=$<TARGET_FILE:regrsa> RR_EXAMPLE=$<TARGET_FILE:example_sign>)
endif()

regrsa_add_gtest(ifma_test
  ifma_floor_test.cpp ifma_operation_test.cpp ifma_routines_test.cpp ifma_call.asm)
target_include_directories(ifma_test PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/asm)
target_link_libraries(ifma_test PRIVATE regrsa_interpreter regrsa_probes)

# The library's own tests and the published vectors, for CPUs on which they would skip this engine.
add_executable(ifma_interpreted_library_test ifma_interpreted.cpp)
target_link_libraries(ifma_interpreted_library_test PRIVATE
  lib_correctness_test_objects regrsa_interpreter)
target_link_options(ifma_interpreted_library_test PRIVATE
  LINKER:--wrap=rr_ifma_step,--wrap=rr_engine_missing_feature)
foreach(cases Results.OwnVectors Results.SharedVectors Results.Edge* Results.Seeded* Schemes.*)
  string(REGEX REPLACE "\\.?\\*" "" name engine.IfmaInterpreted.${cases})
  add_test(NAME ${name} COMMAND ifma_interpreted_library_test --gtest_filter=${cases}/ifma)
  # The library's full counts would take the interpreter hours.
  set_tests_properties(${name} PROPERTIES
    LABELS "engine;full" TIMEOUT 7200 ENVIRONMENT REGRSA_TEST_FULL=0
    FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()
set_tests_properties(engine.IfmaInterpreted.Results.SharedVectors PROPERTIES
  SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

# The probe again, with a carry look-ahead that does not look past the next lane.
regrsa_add_assembly(fma_planted_probe rsa/fma/probe.asm)
target_compile_options(fma_planted_probe PRIVATE -DRR_PLANT_SHORT_LOOK_AHEAD --prefix planted_)

regrsa_add_gtest(fma_test fma_routines_test.cpp fma_operation_test.cpp)
target_link_libraries(fma_test PRIVATE regrsa_probes fma_planted_probe)

# The library's own tests and the published vectors, on the build that a CPU with VAES passes over.
add_executable(fma_xmm_library_test)
target_link_libraries(fma_xmm_library_test PRIVATE lib_correctness_test_objects)
target_link_options(fma_xmm_library_test PRIVATE
  LINKER:--wrap=rr_fma_vaes_step,--defsym=__wrap_rr_fma_vaes_step=rr_fma_xmm_step)
foreach(cases Results.OwnVectors Results.SharedVectors Results.Edge*)
  string(REGEX REPLACE "\\*" "" name engine.FmaWithoutVaes.${cases})
  add_test(NAME ${name} COMMAND fma_xmm_library_test --gtest_filter=${cases}/fma)
  set_tests_properties(${name} PROPERTIES
    LABELS "engine;full" TIMEOUT 1800 FAIL_REGULAR_EXPRESSION "Running 0 tests"
    SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endforeach()
set_tests_properties(engine.FmaWithoutVaes.Results.OwnVectors PROPERTIES LABELS engine)

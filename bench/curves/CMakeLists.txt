# SPDX-License-Identifier: MIT OR GPL-2.0-only
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(REGRSA_BENCH_SODIUM sodium REQUIRED)

add_executable(regrsa_curve_rates rates.c)
target_link_libraries(regrsa_curve_rates PRIVATE OpenSSL::Crypto ${REGRSA_BENCH_SODIUM})

set(compare ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/tls
    ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_curves.py
    --regrsa $<TARGET_FILE:regrsa_cli> --module $<TARGET_FILE:regrsa_provider>
    --rates $<TARGET_FILE:regrsa_curve_rates>)
add_custom_target(bench-curves COMMAND ${compare} USES_TERMINAL)
add_dependencies(bench-curves regrsa_cli regrsa_provider regrsa_curve_rates)

if(REGRSA_BUILD_TESTS)
  # Only that the benchmark runs; no figure is judged.
  add_test(NAME bench.curves COMMAND ${compare} --pairs 2)
  set_tests_properties(bench.curves PROPERTIES LABELS bench)
endif()

# Optimised in every build type: these run billions of instructions.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2;-g1;-maes;-mpclmul;-mssse3>")

# Every engine again as the module assembles it, under other names.
get_target_property(engine_sources regrsa_engines SOURCES)
list(TRANSFORM engine_sources REPLACE ".*/asm/" "")
regrsa_add_assembly(checker_kernel_engines ${engine_sources})
target_compile_options(checker_kernel_engines PRIVATE -DRR_KERNEL --prefix kernel_)

regrsa_add_assembly(checker_samples ../tests/checker/planted_leaks.asm
                    ../tests/checker/rule_samples.asm ../tests/checker/return_thunk.asm)

file(GLOB sources CONFIGURE_DEPENDS leaks/*.cpp)
add_library(regrsa_leak_checker STATIC ${sources})
target_link_libraries(regrsa_leak_checker PUBLIC regrsa_interpreter regrsa_test_support)

file(GLOB sources CONFIGURE_DEPENDS *.cpp faults/*.cpp operands/*.cpp)
add_executable(checker_test ${sources} ../tools/scanner/aes.cpp ../tools/scanner/patterns.cpp)
target_include_directories(checker_test PRIVATE .)
target_link_libraries(checker_test PRIVATE
                      regrsa_leak_checker checker_kernel_engines checker_samples GTest::gtest_main)
include(operands/released.cmake)
target_precompile_headers(checker_test PRIVATE ${REGRSA_TEST_HEADERS})
gtest_discover_tests(checker_test TEST_PREFIX checker. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS checker TIMEOUT 3600)

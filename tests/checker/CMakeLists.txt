find_package(zydis REQUIRED)
find_library(LIBDW dw REQUIRED)

# Optimised in every build type: these run billions of instructions.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2;-g1;-maes;-mpclmul;-mssse3>")

add_library(regrsa_interpreter STATIC
            interpreter/avx512_rules.cpp interpreter/instruction.cpp interpreter/machine.cpp
            interpreter/program.cpp interpreter/runner.cpp interpreter/scalar_rules.cpp
            interpreter/vector_rules.cpp)
target_include_directories(regrsa_interpreter PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(regrsa_interpreter PRIVATE Zydis::Zydis ${LIBDW} OpenSSL::Crypto)

# Every engine again as the module assembles it, under other names.
get_target_property(engine_sources regrsa_engines SOURCES)
list(TRANSFORM engine_sources REPLACE ".*/asm/" "")
regrsa_add_assembly(checker_kernel_engines ${engine_sources})
target_compile_options(checker_kernel_engines PRIVATE -DRR_KERNEL --prefix kernel_)

regrsa_add_assembly(checker_samples ../tests/checker/planted_leaks.asm
                    ../tests/checker/rule_samples.asm ../tests/checker/return_thunk.asm)

add_executable(checker_test
               faults/injector.cpp faults/reference.cpp
               leaks/keystreams.cpp leaks/leak_checker.cpp leaks/taint.cpp subject.cpp
               faults_test.cpp leaks_test.cpp planted_leaks_test.cpp rules_test.cpp)
target_link_libraries(checker_test PRIVATE
                      regrsa_interpreter checker_kernel_engines checker_samples regrsa_test_support
                      GTest::gtest_main)
gtest_discover_tests(checker_test TEST_PREFIX checker. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS checker TIMEOUT 3600)

find_package(zydis REQUIRED)
find_library(LIBDW dw REQUIRED)

add_library(regrsa_interpreter STATIC
            interpreter/avx512_rules.cpp interpreter/instruction.cpp interpreter/machine.cpp
            interpreter/program.cpp interpreter/runner.cpp interpreter/scalar_rules.cpp
            interpreter/vector_rules.cpp)
target_include_directories(regrsa_interpreter PUBLIC . ${PROJECT_SOURCE_DIR}/src)
# Optimised in every build type: it runs billions of instructions.
target_compile_options(regrsa_interpreter PRIVATE -O2 -g1 -maes -mpclmul -mssse3)
target_link_libraries(regrsa_interpreter PRIVATE Zydis::Zydis ${LIBDW} OpenSSL::Crypto)
target_compile_options(regrsa_interpreter PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-enum-enum-conversion>)

add_executable(checker_rules_test rules_test.cpp rule_samples.asm)
target_link_libraries(checker_rules_test PRIVATE regrsa_interpreter GTest::gtest_main)
gtest_discover_tests(checker_rules_test PROPERTIES LABELS checker)

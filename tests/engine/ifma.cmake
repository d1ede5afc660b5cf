add_executable(ifma_routines_test ifma_routines_test.cpp ifma_call.asm)
target_include_directories(ifma_routines_test PRIVATE ${PROJECT_SOURCE_DIR}/asm)
target_link_libraries(ifma_routines_test PRIVATE
                      regrsa_interpreter regrsa_core regrsa_engines regrsa_probes
                      OpenSSL::Crypto GTest::gtest_main)
gtest_discover_tests(ifma_routines_test NO_PRETTY_VALUES PROPERTIES LABELS engine)

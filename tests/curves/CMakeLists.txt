# The engines again, with known nonces, probes and planted leaks.
file(GLOB builds CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/asm builds/*.asm)
regrsa_add_assembly(curves_test_builds ${builds} ../tests/checker/return_thunk.asm)
target_include_directories(curves_test_builds PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB includes CONFIGURE_DEPENDS builds/*.inc)
file(GLOB builds builds/*.asm)
set_property(SOURCE ${builds} APPEND PROPERTY OBJECT_DEPENDS ${includes})

add_library(curves_reference STATIC reference.cpp subject.cpp injector.cpp)
target_link_libraries(curves_reference PUBLIC regrsa_leak_checker)
target_compile_options(curves_reference PRIVATE -O1 -g1)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
regrsa_add_gtest(curves_test ${tests})
target_link_libraries(curves_test PRIVATE curves_reference checker_kernel_engines curves_test_builds)
target_compile_definitions(curves_test PRIVATE SHARED_VECTORS="${REGRSA_SHARED_VECTORS}"
                           TABLES="${PROJECT_BINARY_DIR}/asm/ec")

# Not a test, since it depends on the machine being quiet.
add_executable(curves_timing timing.cpp)
target_link_libraries(curves_timing PRIVATE curves_reference curves_test_builds)
target_compile_options(curves_timing PRIVATE -O0 -g1)

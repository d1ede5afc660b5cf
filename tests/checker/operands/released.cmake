# Links the engines and the core of release 1.1 into checker_test, under other names. Without the
# repository's history, as in a tarball, the test that needs them is skipped.
set(released ${CMAKE_CURRENT_BINARY_DIR}/released)
if(NOT EXISTS ${released}/asm)
  execute_process(
    COMMAND git archive --output ${released}.tar d861df3655b0fe7e312e2aedcf20a8e8233e1dd2 asm src/core
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    return()
  endif()
  file(ARCHIVE_EXTRACT INPUT ${released}.tar DESTINATION ${released})
endif()

add_library(checker_released_engines OBJECT
            ${released}/asm/mulx/engine.asm ${released}/asm/fma/engine.asm ${released}/asm/ifma/engine.asm)
target_include_directories(checker_released_engines PRIVATE ${released}/asm)
target_compile_options(checker_released_engines PRIVATE --prefix released_)

add_library(checker_released_core OBJECT
            operands/released.c ${released}/src/core/operation.c ${released}/src/core/phases.c
            ${released}/src/core/sealed_key.c)
target_include_directories(checker_released_core BEFORE PRIVATE ${released}/src)
foreach(name rr_probe rr_authenticate rr_private rr_phase_of_step rr_key_validate
             rr_key_exponent_bits)
  target_compile_definitions(checker_released_core PRIVATE ${name}=released_${name})
endforeach()

target_link_libraries(checker_test PRIVATE checker_released_engines checker_released_core)
target_compile_definitions(checker_test PRIVATE HAVE_RELEASED_ENGINES)

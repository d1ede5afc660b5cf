# regrsa_add_assembly(TARGET SOURCE...): an object library of sources named relative to asm/.
function(regrsa_add_assembly target)
  set(directory ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  list(TRANSFORM ARGN PREPEND ${directory}/ OUTPUT_VARIABLE sources)
  add_library(${target} OBJECT ${sources})
  target_include_directories(${target} PRIVATE ${directory} ${PROJECT_BINARY_DIR}/asm)
  add_dependencies(${target} regrsa_tables)
  # Line numbers in every build type: the leak checker reports by source line.
  target_compile_options(${target} PRIVATE -g -Fdwarf)
  # NASM 2.16's dependency files leave out the includes.
  file(GLOB_RECURSE includes CONFIGURE_DEPENDS ${directory}/*.inc)
  list(APPEND includes ${directory}/ec/make_tables.c)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS "${includes}")
endfunction()

add_executable(regrsa_make_tables ec/make_tables.c)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ec)
foreach(build p256_mulx p384_mulx ed25519_mulx p256_ifma ed25519_ifma)
  add_custom_command(OUTPUT ec/${build}.table DEPENDS regrsa_make_tables VERBATIM
                     COMMAND regrsa_make_tables ${build} ec/${build}.table)
  list(APPEND tables ec/${build}.table)
endforeach()
add_custom_target(regrsa_tables DEPENDS ${tables})

file(GLOB_RECURSE engines CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} engine*.asm)
regrsa_add_assembly(regrsa_engines ${engines})

file(GLOB_RECURSE probes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} probe*.asm)
regrsa_add_assembly(regrsa_probes ${probes})
set_target_properties(regrsa_probes PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(regrsa_probes INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)

file(GLOB layouts CONFIGURE_DEPENDS */layout.inc)
add_custom_command(OUTPUT layout_check.c
  COMMAND ${CMAKE_ASM_NASM_COMPILER} -f bin -I${CMAKE_CURRENT_SOURCE_DIR}/ -o layout_check.c
          ${CMAKE_CURRENT_SOURCE_DIR}/layout_check.asm
  DEPENDS layout_check.asm common/mirror.inc ${layouts} VERBATIM)
add_library(regrsa_layout_check OBJECT layout_check.c)
target_include_directories(regrsa_layout_check PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(regrsa_engines regrsa_layout_check)

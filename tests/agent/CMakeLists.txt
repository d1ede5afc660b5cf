# SPDX-License-Identifier: MIT OR GPL-2.0-only
if(NOT TARGET regrsa_cli)
  return()
endif()

set(environment
    RR_LIBRARY=$<TARGET_FILE:regrsa>
    RR_MODULE=$<TARGET_FILE:regrsa_provider>
    RR_CORRECTNESS_TEST=$<TARGET_FILE:lib_correctness_test>
    RR_CHROOT_PRELOAD=$<TARGET_FILE:chroot_preload>
    RR_BURST=$<TARGET_FILE:burst>
    RR_FAULTY_AGENT=$<TARGET_FILE:faulty_agent>)

add_library(chroot_preload MODULE chroot_preload.c)

add_executable(burst burst.c)
target_link_libraries(burst PRIVATE regrsa Threads::Threads)

# The agent, on an engine that fails its check on demand.
add_executable(faulty_agent faulty_agent.c $<TARGET_OBJECTS:regrsa_agent>)
target_include_directories(faulty_agent PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faulty_agent PRIVATE regrsa_static)
target_link_options(faulty_agent PRIVATE LINKER:--wrap=rr_private)

foreach(name busy command clients hostile monitoring scale servers)
  regrsa_add_python_test(${name} test_${name}.py ${environment})
  set_tests_properties(agent.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/bench/tls)
endforeach()

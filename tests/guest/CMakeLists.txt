add_executable(device_test request_test.cpp neighbour_test.cpp cpus_test.cpp)
regrsa_use_gtest(device_test)
target_link_libraries(device_test PRIVATE OpenSSL::Crypto)
add_executable(device_fuzz device_fuzz.cpp)
target_link_libraries(device_fuzz PRIVATE Threads::Threads)
foreach(program device_test device_fuzz)
  target_include_directories(${program} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/shim ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${program} PRIVATE -O0 -g1)
endforeach()
add_executable(guest_signer signer.c)
target_link_libraries(guest_signer PRIVATE regrsa OpenSSL::Crypto)

set(environment RR_GUEST_BUILD=${CMAKE_CURRENT_BINARY_DIR} RR_SIGNER=$<TARGET_FILE:guest_signer>)

# The rest run only with --full. Linux 6.1 alone resumes from a suspend under QEMU 7.2, and
# the first two share its builds of the module.
set(sample master_key.6.1 device.6.1 library.6.12 unlocking.6.12)

function(add_guest_test subject series)
  regrsa_add_python_test(${subject}.${series} test_${subject}.py ${environment}
    RR_SERIES=${series}
    RR_DEVICE_TEST=$<TARGET_FILE:device_test>
    RR_BURST=$<TARGET_FILE:burst>
    RR_DEVICE_FUZZ=$<TARGET_FILE:device_fuzz>
    RR_LIBRARY_TEST=$<TARGET_FILE:lib_correctness_test>)
  set_tests_properties(guest.${subject}.${series} PROPERTIES TIMEOUT 14400)
  if(NOT ${subject}.${series} IN_LIST sample)
    set_tests_properties(guest.${subject}.${series} PROPERTIES LABELS "guest;full")
  endif()
endfunction()

foreach(series 6.1 6.12 7)
  foreach(subject master_key device library unlocking cpus)
    add_guest_test(${subject} ${series})
  endforeach()
endforeach()
add_guest_test(agent 6.12)
add_guest_test(cost 7)
add_guest_test(fma 6.12)
add_guest_test(qualify 7)
regrsa_add_python_test(runner test_runner.py)

add_custom_target(cold-boot-demo
  COMMAND ${CMAKE_COMMAND} -E env ${environment} PYTHONPATH=${REGRSA_PYTHON_TOOLS}
          RR_COMMAND=$<TARGET_FILE:regrsa_cli> RR_SCAN=$<TARGET_FILE:rr_scan>
          ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/cold_boot_demo.py
  USES_TERMINAL VERBATIM)
add_dependencies(cold-boot-demo regrsa_cli guest_signer rr_scan)

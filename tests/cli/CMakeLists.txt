# SPDX-License-Identifier: MIT OR GPL-2.0-only
foreach(name operations verify rewrap inventory bad_input files terminal signals leftovers manuals
             backend_choice page_cache bundles key_names closed_descriptors)
  regrsa_add_python_test(${name} test_${name}.py)
endforeach()

add_library(mock_device MODULE mock_device.c)
target_include_directories(mock_device PRIVATE ${PROJECT_SOURCE_DIR}/include)
regrsa_add_python_test(init_on_free test_init_on_free.py
  RR_MOCK_DEVICE=$<TARGET_FILE:mock_device> RR_LIBRARY=$<TARGET_FILE:regrsa>)

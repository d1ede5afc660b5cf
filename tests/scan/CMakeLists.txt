add_executable(rr_scan aes.cpp patterns.cpp scan.cpp snapshot.cpp)
target_include_directories(rr_scan PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(rr_scan PRIVATE -O2 -maes -Wno-deprecated)

# The ENVIRONMENT of a test that imports memscan.py.
set(RR_SCAN_ENVIRONMENT "RR_SCAN=$<TARGET_FILE:rr_scan>" "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
set(RR_SCAN_ENVIRONMENT ${RR_SCAN_ENVIRONMENT} PARENT_SCOPE)

add_test(NAME scan.scanner COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_scanner.py)
set_tests_properties(scan.scanner PROPERTIES LABELS scan ENVIRONMENT "${RR_SCAN_ENVIRONMENT}")

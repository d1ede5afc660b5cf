add_executable(rr_scan aes.cpp patterns.cpp scan.cpp snapshot.cpp)
target_include_directories(rr_scan PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(rr_scan PRIVATE -O2 -maes -Wno-deprecated)

# The ENVIRONMENT of a test that imports memscan.py.
set(RR_SCAN_ENVIRONMENT "RR_SCAN=$<TARGET_FILE:rr_scan>" "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
set(RR_SCAN_ENVIRONMENT ${RR_SCAN_ENVIRONMENT} PARENT_SCOPE)

add_test(NAME scan.scanner COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_scanner.py)
set_tests_properties(scan.scanner PROPERTIES LABELS scan ENVIRONMENT "${RR_SCAN_ENVIRONMENT}")

# The library's own engine objects stay out of the link, since these define the same symbols.
get_target_property(engine_sources regrsa_engines SOURCES)
list(TRANSFORM engine_sources REPLACE "^.*/([^/]+/[^/]+)$" "\\1")
regrsa_add_assembly(rr_spilling_engines ${engine_sources})
target_compile_definitions(rr_spilling_engines PRIVATE RR_PLANT_SPILL)

add_library(rr_signer_main OBJECT signer.c)
target_compile_definitions(rr_signer_main PRIVATE _GNU_SOURCE)
target_link_libraries(rr_signer_main PUBLIC regrsa_static OpenSSL::Crypto Threads::Threads)
add_executable(rr_signer)
add_executable(rr_spilling_signer $<TARGET_OBJECTS:rr_spilling_engines>)
target_link_libraries(rr_signer PRIVATE rr_signer_main)
target_link_libraries(rr_spilling_signer PRIVATE rr_signer_main)

set(programs "RR_CLI=$<TARGET_FILE:regrsa_cli>" "RR_SIGNER=$<TARGET_FILE:rr_signer>"
    "RR_SPILLING_SIGNER=$<TARGET_FILE:rr_spilling_signer>")
foreach(source ${engine_sources})
  cmake_path(GET source PARENT_PATH engine)
  add_test(NAME scan.process.${engine}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_process.py -v)
  set_tests_properties(scan.process.${engine} PROPERTIES LABELS scan SKIP_RETURN_CODE 77
                       ENVIRONMENT "${RR_SCAN_ENVIRONMENT};${programs};REGRSA_ENGINE=${engine}")
endforeach()

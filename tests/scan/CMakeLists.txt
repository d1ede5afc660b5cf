regrsa_add_python_test(scanner test_scanner.py)

# The library's own engine objects stay out of the link, since these define the same symbols.
get_target_property(engine_sources regrsa_engines SOURCES)
list(TRANSFORM engine_sources REPLACE ".*/asm/" "")
list(FILTER engine_sources INCLUDE REGEX "^rsa/")
regrsa_add_assembly(rr_spilling_engines ${engine_sources})
target_compile_definitions(rr_spilling_engines PRIVATE RR_PLANT_SPILL)

add_library(rr_signer_main OBJECT signer.c)
target_compile_definitions(rr_signer_main PRIVATE _GNU_SOURCE)
target_link_libraries(rr_signer_main PUBLIC regrsa_static OpenSSL::Crypto Threads::Threads)
add_executable(rr_signer)
add_executable(rr_spilling_signer $<TARGET_OBJECTS:rr_spilling_engines>)
target_link_libraries(rr_signer PRIVATE rr_signer_main)
target_link_libraries(rr_spilling_signer PRIVATE rr_signer_main)

list(TRANSFORM engine_sources REPLACE "rsa/(.*)/.*" "\\1" OUTPUT_VARIABLE engines)
list(REMOVE_DUPLICATES engines)
foreach(engine ${engines})
  regrsa_add_python_test(process.${engine} test_process.py REGRSA_ENGINE=${engine}
                         RR_SIGNER=$<TARGET_FILE:rr_signer>
                         RR_SPILLING_SIGNER=$<TARGET_FILE:rr_spilling_signer>)
endforeach()

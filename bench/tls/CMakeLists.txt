# The provider's tests use the client and the servers too, and may have come here first.
if(TARGET regrsa_handshakes)
  return()
endif()

find_package(OpenSSL REQUIRED COMPONENTS SSL)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(regrsa_handshakes handshakes.c)
target_link_libraries(regrsa_handshakes PRIVATE OpenSSL::SSL Threads::Threads)

add_custom_target(bench-tls
                  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
                          --regrsa $<TARGET_FILE:regrsa_cli>
                          --module $<TARGET_FILE:regrsa_provider>
                          --client $<TARGET_FILE:regrsa_handshakes>
                  USES_TERMINAL)

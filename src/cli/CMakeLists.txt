# SPDX-License-Identifier: MIT OR GPL-2.0-only
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(regrsa_cli ${sources})
set_target_properties(regrsa_cli PROPERTIES OUTPUT_NAME regrsa)
target_compile_definitions(regrsa_cli PRIVATE _GNU_SOURCE)
target_link_libraries(regrsa_cli PRIVATE
  regrsa_internal regrsa_agent regrsa_tpm OpenSSL::Crypto PkgConfig::JANSSON Threads::Threads
  ${REGRSA_SODIUM_LIBRARY})
target_include_directories(regrsa_cli PRIVATE ${REGRSA_SODIUM_INCLUDE_DIR})
# Binding a symbol lazily saves the vector registers, and any passphrase in them, on the stack.
target_link_options(regrsa_cli PRIVATE LINKER:-z,now LINKER:-z,relro)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_source_files_properties(commands/openssl_config.c PROPERTIES
  COMPILE_DEFINITIONS RR_MODULE_FROM_BINDIR="${bin_to_lib}/ossl-modules/regrsa.so")

# Under any prefix but the system's, the command finds the library that was installed beside it.
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND NOT CMAKE_INSTALL_RPATH)
  set_target_properties(regrsa_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()

install(TARGETS regrsa_cli)
install(FILES man/regrsa.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/libregrsa.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME regrsa)

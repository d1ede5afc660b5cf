# Only p11-kit's header: clients would mistake the symbols of its library for the module's.
find_path(REGRSA_P11_KIT_INCLUDE_DIR p11-kit/pkcs11.h PATH_SUFFIXES p11-kit-1 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(regrsa_pkcs11 MODULE ${sources})
target_include_directories(regrsa_pkcs11 SYSTEM PRIVATE ${REGRSA_P11_KIT_INCLUDE_DIR})
target_compile_definitions(regrsa_pkcs11 PRIVATE _GNU_SOURCE)
target_link_libraries(regrsa_pkcs11 PRIVATE regrsa_internal OpenSSL::Crypto Threads::Threads)
# nodelete: clients call a module from their exit handlers, after they have unloaded it.
target_link_options(regrsa_pkcs11 PRIVATE LINKER:--no-undefined LINKER:-z,now LINKER:-z,nodelete)
set_target_properties(regrsa_pkcs11 PROPERTIES PREFIX "" OUTPUT_NAME regrsa-pkcs11)

# ssh-agent is setgid and loses LD_LIBRARY_PATH, so the module must find libregrsa itself.
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  set_property(TARGET regrsa_pkcs11 APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
endif()
install(TARGETS regrsa_pkcs11 LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkcs11)
configure_file(regrsa.module.in regrsa.module @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/regrsa.module
        DESTINATION ${CMAKE_INSTALL_DATADIR}/p11-kit/modules)

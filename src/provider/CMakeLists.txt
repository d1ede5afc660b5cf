add_library(regrsa_provider MODULE
            cipher.c decoder.c errors.c key.c keymgmt.c operation.c provider.c salt.c signature.c
            vault.c)
target_link_libraries(regrsa_provider PRIVATE regrsa OpenSSL::Crypto Threads::Threads)
target_link_options(regrsa_provider PRIVATE LINKER:--no-undefined)
set_target_properties(regrsa_provider PROPERTIES PREFIX "" OUTPUT_NAME regrsa)

# Servers clear their environment, so under a private prefix the module must find libregrsa itself.
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  set_property(TARGET regrsa_provider APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
endif()
install(TARGETS regrsa_provider LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ossl-modules)

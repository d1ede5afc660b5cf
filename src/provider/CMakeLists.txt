file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(regrsa_provider MODULE ${sources})
target_compile_definitions(regrsa_provider PRIVATE _GNU_SOURCE)
target_link_libraries(regrsa_provider
                      PRIVATE regrsa_internal OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(regrsa_provider PRIVATE LINKER:--no-undefined LINKER:-z,now)
set_target_properties(regrsa_provider PROPERTIES PREFIX "" OUTPUT_NAME regrsa)

# Servers clear their environment, so under a private prefix the module must find libregrsa itself.
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  set_property(TARGET regrsa_provider APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
endif()
install(TARGETS regrsa_provider LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ossl-modules)

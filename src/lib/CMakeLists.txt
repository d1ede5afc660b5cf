find_library(REGRSA_ARGON2_LIBRARY argon2 REQUIRED)
find_path(REGRSA_ARGON2_INCLUDE_DIR argon2.h REQUIRED)
find_library(REGRSA_SODIUM_LIBRARY sodium REQUIRED)
find_path(REGRSA_SODIUM_INCLUDE_DIR sodium.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /plaintext/tpm/[^/]*$)
add_library(regrsa_objects OBJECT ${sources})
target_include_directories(regrsa_objects PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
  ${REGRSA_ARGON2_INCLUDE_DIR} ${REGRSA_SODIUM_INCLUDE_DIR})
target_compile_definitions(regrsa_objects PRIVATE _GNU_SOURCE RR_VERSION="${PROJECT_VERSION}")
# A frame that holds an encoded key must not step over a stack's guard page.
target_compile_options(regrsa_objects PRIVATE -fstack-clash-protection)
target_link_libraries(regrsa_objects PRIVATE OpenSSL::Crypto)
include(plaintext/keyfile/botan.cmake OPTIONAL)

add_library(regrsa_confine_call OBJECT plaintext/confine_call.asm)

add_library(regrsa SHARED)
add_library(regrsa_static STATIC)
foreach(library regrsa regrsa_static)
  add_library(regrsa::${library} ALIAS ${library})
  target_sources(${library} PRIVATE
    $<TARGET_OBJECTS:regrsa_objects> $<TARGET_OBJECTS:regrsa_confine_call>
    $<TARGET_OBJECTS:regrsa_core> $<TARGET_OBJECTS:regrsa_engines>)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE
    OpenSSL::Crypto ${REGRSA_ARGON2_LIBRARY} ${REGRSA_SODIUM_LIBRARY} Threads::Threads)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME regrsa LINKER_LANGUAGE C)
endforeach()

# What our own front ends link: the same library, with the headers of private/ in reach.
add_library(regrsa_internal INTERFACE)
target_include_directories(regrsa_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(regrsa_internal INTERFACE regrsa)

if(REGRSA_BUILD_TOOLS)
  add_subdirectory(plaintext/tpm)
endif()

# nodelete: the protection key and the libcrypto context last as long as the process.
target_link_options(regrsa PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/regrsa.map
  LINKER:-z,now LINKER:-z,relro LINKER:-z,nodelete)
set_target_properties(regrsa PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/regrsa.map)

install(TARGETS regrsa regrsa_static EXPORT regrsaTargets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE FILES_MATCHING PATTERN "*.h")

set(REGRSA_KERNEL_DIR "" CACHE PATH
    "The headers to build regrsa.ko against; by default the running kernel's, else the newest")

set(headers "${REGRSA_KERNEL_DIR}")
if(NOT headers)
  file(GLOB installed /lib/modules/*/build/Makefile)
  list(SORT installed COMPARE NATURAL ORDER DESCENDING)
  set(running /lib/modules/${CMAKE_HOST_SYSTEM_VERSION}/build/Makefile)
  if(running IN_LIST installed OR NOT installed)
    list(PREPEND installed ${running})
  endif()
  list(GET installed 0 makefile)
  cmake_path(GET makefile PARENT_PATH headers)
endif()

add_custom_target(module
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-module ${headers} ${PROJECT_BINARY_DIR}/regrsa.ko
  COMMENT "Building ${PROJECT_BINARY_DIR}/regrsa.ko against ${headers}"
  USES_TERMINAL VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(regrsa_core OBJECT ${sources})
target_include_directories(regrsa_core PUBLIC ${PROJECT_SOURCE_DIR}/src)

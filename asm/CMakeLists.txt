add_library(regrsa_engines OBJECT mulx/engine.asm)
target_include_directories(regrsa_engines PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# Line numbers in every build type: the leak checker reports by source line.
target_compile_options(regrsa_engines PRIVATE -g -Fdwarf)

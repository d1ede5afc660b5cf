add_library(regrsa_core OBJECT engine.c operation.c sealed_key.c)
target_include_directories(regrsa_core PUBLIC ${PROJECT_SOURCE_DIR}/src)

add_custom_target(module-sparse
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/build_modules.py ${CMAKE_CURRENT_BINARY_DIR}
  VERBATIM)

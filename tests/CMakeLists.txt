# Every test runs at reduced counts unless REGRSA_TEST_FULL=1 is in the environment. A test that
# cannot run here exits with 77, or calls GTEST_SKIP, and is reported as skipped. Tests carry their
# directory's name as a label; those that only "scripts/test --full" runs also carry "full".
find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

set(REGRSA_SHARED_VECTORS "${PROJECT_SOURCE_DIR}/../shared/vectors"
    CACHE PATH "Third-party test vectors; the tests that need them skip without")

foreach(part support scan engine lib import cli checker hardening provider guest bochs packaging)
  add_subdirectory(${part})
endforeach()

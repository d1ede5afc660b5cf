# SPDX-License-Identifier: MIT OR GPL-2.0-only
# Only the command links this, so that servers do not load tpm2-tss.
find_package(PkgConfig REQUIRED)
pkg_check_modules(TSS2 REQUIRED IMPORTED_TARGET tss2-esys>=3 tss2-mu tss2-rc tss2-tctildr)

add_library(regrsa_tpm STATIC deadline.c tpm2_tss.c wiping_free.c)
target_compile_definitions(regrsa_tpm PRIVATE _GNU_SOURCE)
target_include_directories(regrsa_tpm PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(regrsa_tpm PRIVATE PkgConfig::TSS2 ${CMAKE_DL_LIBS})

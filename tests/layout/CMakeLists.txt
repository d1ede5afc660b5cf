regrsa_add_python_test(checks test_checks.py RR_NASM=${CMAKE_ASM_NASM_COMPILER} RR_CC=${CMAKE_C_COMPILER})
regrsa_add_python_test(links test_links.py RR_BUILD=${PROJECT_BINARY_DIR})
regrsa_add_python_test(summary test_summary.py)

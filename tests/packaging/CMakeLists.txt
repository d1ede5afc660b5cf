set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME packaging.abi COMMAND Python3::Interpreter ${here}/abi.py $<TARGET_FILE:regrsa>)
add_test(NAME packaging.install
         COMMAND ${here}/test_install.sh ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_tests_properties(packaging.abi packaging.install PROPERTIES LABELS packaging)

set(python_path ${REGRSA_PYTHON_TOOLS})
foreach(folder tests/cli tests/recipes tests/support bench/tls)
  string(APPEND python_path :${PROJECT_SOURCE_DIR}/${folder})
endforeach()

function(add_clean_root_test name script)
  foreach(release bookworm trixie)
    add_test(NAME packaging.${name}.${release}
             COMMAND Python3::Interpreter -B ${here}/${script} -v ${ARGN})
    set_tests_properties(packaging.${name}.${release} PROPERTIES
      LABELS "packaging;full" RUN_SERIAL ON TIMEOUT 7200
      SKIP_REGULAR_EXPRESSION "skipped .this needs"
      ENVIRONMENT
        "RR_DEBIAN_RELEASE=${release};RR_SCAN=$<TARGET_FILE:rr_scan>;RR_COMMAND=$<TARGET_FILE:regrsa_cli>;PYTHONPATH=${python_path}")
  endforeach()
endfunction()

add_clean_root_test(fresh_machine_set_up test_fresh_machine.py FreshMachine.test_set_up)
add_clean_root_test(fresh_machine_demo test_fresh_machine.py FreshMachine.test_demo)
add_clean_root_test(fresh_machine_tests test_fresh_machine.py FreshMachine.test_tests)
add_clean_root_test(debian_packages test_debian_packages.py)
add_clean_root_test(server test_server.py)

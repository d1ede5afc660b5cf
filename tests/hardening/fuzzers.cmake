# libFuzzer comes with clang, whatever compiles the rest. The parsers are instrumented; what they
# call comes from the static library.
set(fuzz_targets fuzz_agent_request fuzz_planted fuzz_remote_unlock fuzz_sealed_key fuzz_ssh_agent
                 fuzz_unpadding fuzz_vault)
file(GLOB handlers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     ${PROJECT_SOURCE_DIR}/src/agent/requests/*.c)
list(TRANSFORM handlers REPLACE "[.]c$" "")
set(parsers ${handlers} agent/dispatch agent/key_stats agent/key_use agent/log agent/reply
            agent/log_writer agent/request agent/thread agent/vault
            cli/interruption cli/io/report cli/io/text cli/ssh/identities cli/ssh/protocol
            cli/ssh/public_line cli/ssh/signature
            lib/key/serving core/sealed_key core/rsa/key lib/pem/armour lib/key/encode lib/key/public_key lib/vault/vault_file lib/plaintext/transfer
    lib/rsa/public_key lib/rsa/serving lib/rsa/pad lib/rsa/unpad)

find_program(REGRSA_CLANG clang)
if(REGRSA_CLANG)
  set(clang ${REGRSA_CLANG} -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
      -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
      -idirafter ${OPENSSL_INCLUDE_DIR})
  foreach(parser ${parsers})
    string(REPLACE / _ object ${parser}.o)
    set(source ${PROJECT_SOURCE_DIR}/src/${parser}.c)
    add_custom_command(OUTPUT ${object} COMMAND ${clang} -c ${source} -o ${object} -MD -MF ${object}.d
                       DEPENDS ${source} DEPFILE ${object}.d)
    list(APPEND objects ${object})
  endforeach()
  foreach(fuzzer ${fuzz_targets})
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${fuzzer}.c)
    add_custom_command(OUTPUT ${fuzzer} DEPENDS ${source} fuzz.h ${objects} regrsa_static
      COMMAND ${clang} -o ${fuzzer} ${source} ${objects} $<TARGET_FILE:regrsa_static>
              ${OPENSSL_CRYPTO_LIBRARY} ${REGRSA_ARGON2_LIBRARY} ${REGRSA_SODIUM_LIBRARY})
  endforeach()
  add_custom_target(fuzzers ALL DEPENDS ${fuzz_targets})
endif()
list(JOIN fixed_addresses " " launcher)
regrsa_add_python_test(fuzzers test_fuzzers.py
  RR_FUZZERS=${CMAKE_CURRENT_BINARY_DIR} "RR_LAUNCHER=${launcher}")

# Holds the targets to the project's warnings, and shows them to clang-tidy.
list(TRANSFORM fuzz_targets APPEND .c OUTPUT_VARIABLE fuzz_sources)
add_library(fuzz_sources OBJECT ${fuzz_sources})
target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fuzz_sources PRIVATE _GNU_SOURCE)
target_link_libraries(fuzz_sources PRIVATE regrsa_static OpenSSL::Crypto)

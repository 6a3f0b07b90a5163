add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL formats.c fuzzer.c packed.c patterns.c sandbox.c
                                                 scripts.c trial.c)
target_link_libraries(fuzz-targets PUBLIC engine)
foreach(call open stat lstat access mkdir opendir realpath dlopen posix_spawnp
             mongoc_client_new_from_uri_with_error)
  target_link_options(fuzz-targets INTERFACE LINKER:--wrap=${call})
endforeach()

file(GLOB KEPT_INPUTS CONFIGURE_DEPENDS inputs/*/*)
add_executable(fuzz-replay EXCLUDE_FROM_ALL replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz-targets)
add_dependencies(unit-tests fuzz-replay)
add_test(NAME fuzz_replay COMMAND fuzz-replay ${KEPT_INPUTS})

if(MPIG_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer EXCLUDE_FROM_ALL)
  target_link_libraries(fuzzer PRIVATE fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

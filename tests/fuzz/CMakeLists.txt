# One libFuzzer program for each parser. `./dev fuzz` builds them with clang and the sanitizers.

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(fuzzers)
foreach(source IN LISTS fuzz_sources)
  get_filename_component(parser ${source} NAME_WE)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${parser} PRIVATE cudalink_core)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  target_include_directories(fuzz_${parser} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_precompile_headers(fuzz_${parser} REUSE_FROM cudalink_core)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()

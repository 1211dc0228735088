# <name>.c is a libFuzzer target, and inputs/<name>/ has its seeds and every input that found a
# fault. With SHERPA_FUZZ it becomes a fuzzer, and otherwise a test that replays those inputs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

file(GLOB sources CONFIGURE_DEPENDS *.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
add_custom_target(fuzzers)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)

  # A target links the modules whose headers it includes.
  file(STRINGS ${source} modules REGEX "^#include \"[a-z_]+/")
  list(TRANSFORM modules REPLACE "^#include \"([a-z_]+)/.*" "\\1")
  list(REMOVE_ITEM modules support)
  sherpa_program(fuzz-${name} ${source} ${modules})
  target_sources(fuzz-${name} PRIVATE support/fuzz.c)
  add_dependencies(fuzzers fuzz-${name})

  if(SHERPA_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz-${name} PRIVATE support/replay.c)
    add_test(NAME fuzz-${name} COMMAND fuzz-${name} ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
  endif()
endforeach()

cmake_minimum_required(VERSION 3.25)
project(Sherpa VERSION 0.1.0 LANGUAGES C)

option(SHERPA_TESTS "Build the tests" ON)
option(SHERPA_INSTALL "Provide for installing and packaging" ON)
option(SHERPA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SHERPA_FUZZ "Build tests/fuzz with libFuzzer, in place of the tests; needs clang" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE SHERPA_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
                    -fstack-protector-strong -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed LINKER:-z,relro)
if(SHERPA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SHERPA_FUZZ)
  # Warnings are left to the ordinary build.
  add_compile_options(-O1 -w -fsanitize=fuzzer-no-link)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

add_subdirectory(shared)
add_subdirectory(services)
add_subdirectory(tools)
add_subdirectory(cli)
if(SHERPA_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SHERPA_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(SHERPA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

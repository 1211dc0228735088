cmake_minimum_required(VERSION 3.13)
project(tinyconf VERSION 1.0.0 LANGUAGES C)

option(TINYCONF_BUILD_TESTS "Build the tests" ON)

add_library(tinyconf src/parse.c src/table.c)
target_include_directories(tinyconf PUBLIC include)
target_compile_features(tinyconf PRIVATE c_std_99)

install(TARGETS tinyconf)
install(FILES include/tinyconf.h DESTINATION include)

if(TINYCONF_BUILD_TESTS)
  enable_testing()
  add_executable(test_tinyconf tests/test_tinyconf.c)
  target_link_libraries(test_tinyconf PRIVATE tinyconf)
  add_test(NAME tinyconf COMMAND test_tinyconf)
endif()

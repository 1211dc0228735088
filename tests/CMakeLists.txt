pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

# The parts of sherpa-trial that run nothing, as a module for their tests.
set(trial ${CMAKE_SOURCE_DIR}/tools/trial)
add_library(trial STATIC ${trial}/remedies.c)
target_include_directories(trial PUBLIC ${trial})
target_link_libraries(trial PUBLIC apimodel runner)

# unit/<module>/*.c tests the module of that name.
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit
     unit/*)
foreach(module IN LISTS suites)
  sherpa_program(unit-${module} unit/${module}/*.c ${module} PkgConfig::criterion)
  target_compile_options(unit-${module} PRIVATE -Wno-missing-prototypes)
  target_compile_definitions(unit-${module} PRIVATE
                             UNIT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}/unit/${module}")
  # The time limit is CTest's, in CMakePresets.json: Criterion's own leaks now and then.
  add_test(NAME ${module} COMMAND unit-${module} --jobs 2)
  # Criterion records a test's verdict before LeakSanitizer runs; only an abort is still noticed.
  set_tests_properties(${module} PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endforeach()

add_subdirectory(fuzz)

add_library(quick STATIC programs/quick.c)
target_link_libraries(quick PUBLIC worker)
sherpa_program(quick-worker programs/quick_worker.c quick)

# Each service's own main.c, whose table of nodes passes through programs/mixed_worker.c.
foreach(service IN ITEMS planner builder runner fixer)
  sherpa_program(mixed-${service} programs/mixed_worker.c ${service} quick)
  target_sources(mixed-${service} PRIVATE ${CMAKE_SOURCE_DIR}/services/${service}/main.c)
  target_link_options(mixed-${service} PRIVATE LINKER:--wrap=worker_main)
endforeach()

# A builder looks for the indexer beside itself.
add_custom_target(mixed-indexer COMMAND ${CMAKE_COMMAND} -E copy_if_different
                  $<TARGET_FILE:sherpa-index> ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(mixed-builder mixed-indexer)

# So does a runner for its tool.
add_custom_target(mixed-trial COMMAND ${CMAKE_COMMAND} -E copy_if_different
                  $<TARGET_FILE:sherpa-trial> ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(mixed-runner mixed-trial)

# How a folder becomes a target.

# sherpa_embed(<target> <file>...)
# Links each file in as a terminated string: run.py becomes `const char embedded_run_py[]`.
function(sherpa_embed target)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
    set(source ${CMAKE_BINARY_DIR}/embedded/${target}/${symbol}.c)
    configure_file(${CMAKE_SOURCE_DIR}/cmake/embed.c.in ${source} @ONLY)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()

# sherpa_module(<folder> [USES <target>...] [WRAPS <library>...])
# Makes a static library of the folder's C files, with every file in an embedded/ subfolder.
# main.c is a program of its own and stays out.
#
# Headers are included as "<folder>/name.h" through a link that only the module's users get on
# their include path, so an include that crosses a layer does not compile. A library under WRAPS
# is hidden from those users.
function(sherpa_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;WRAPS")
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  cmake_path(GET folder FILENAME name)

  # Every build repeats the search, so it must not descend into the console's packages.
  if(EXISTS ${folder}/web)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.c ${folder}/embedded/*)
  else()
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.c ${folder}/*.py
         ${folder}/*.sql ${folder}/*.json ${folder}/*.sh ${folder}/*.in ${folder}/*.pom
         ${folder}/*.java ${folder}/*.h)
  endif()
  list(FILTER files EXCLUDE REGEX "^main\\.c$")
  list(TRANSFORM files PREPEND /)
  set(embedded ${files})
  list(FILTER embedded INCLUDE REGEX "/embedded/")
  list(FILTER files EXCLUDE REGEX "/embedded/")
  list(FILTER files INCLUDE REGEX "\\.c$")
  list(TRANSFORM files PREPEND ${folder})
  list(TRANSFORM embedded PREPEND ${folder})

  add_library(${name} STATIC ${files})
  sherpa_embed(${name} ${embedded})
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/include/${name})
  file(CREATE_LINK ${folder} ${CMAKE_BINARY_DIR}/include/${name}/${name} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${CMAKE_BINARY_DIR}/include/${name})
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_WRAPS})
endfunction()

# sherpa_program(<name> <source or glob> <target>...)
function(sherpa_program name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

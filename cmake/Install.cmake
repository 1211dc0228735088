# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
#
# Templates, scripts and Dockerfiles are embedded. A program finds its siblings beside itself and
# the console in ../share/sherpa, so an installation can be moved as a whole.

set(programs sherpa-cli safe-fix sherpa-api sherpa-planner sherpa-builder sherpa-runner sherpa-fixer)
install(TARGETS ${programs} sherpa-index sherpa-record sherpa-trial DESTINATION bin)
install(DIRECTORY docs DESTINATION share/doc/sherpa)
install(FILES README.md DESTINATION share/doc/sherpa)
install(DIRECTORY examples DESTINATION share/doc/sherpa PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/ci-job DESTINATION share/sherpa)
foreach(command IN ITEMS sherpa safe-fix)
  install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME ${command})
endforeach()
install(FILES cli/completion.zsh DESTINATION share/zsh/site-functions RENAME _sherpa)

set(console ${CMAKE_SOURCE_DIR}/build/share/sherpa/console)
install(DIRECTORY ${console} DESTINATION share/sherpa OPTIONAL)
install(CODE "if(NOT EXISTS [[${console}]])
  message(WARNING \"The web console is left out. Run `make console`, and install again.\")
endif()")

# The pages are made from what --help prints, so they cannot go out of date.
find_program(HELP2MAN help2man)
if(HELP2MAN)
  set(pages ${CMAKE_BINARY_DIR}/share/man/man1)
  add_custom_command(OUTPUT ${pages}/sherpa.1 DEPENDS ${programs} scripts/manual
                     COMMAND ${CMAKE_SOURCE_DIR}/scripts/manual ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${pages}
                     VERBATIM)
  add_custom_target(manual ALL DEPENDS ${pages}/sherpa.1)
  install(DIRECTORY ${pages} DESTINATION share/man)
else()
  install(CODE "message(WARNING \"The manual pages are left out, since help2man is missing.\")")
endif()

# sherpa_packages(<variable> <purposes>): those of scripts/packages.txt, without libraries' headers.
function(sherpa_packages variable purposes)
  file(STRINGS ${CMAKE_SOURCE_DIR}/scripts/packages.txt names REGEX "^(${purposes}) ")
  list(TRANSFORM names REPLACE "^[a-z]+ +([^ ]+).*" "\\1")
  # The one that stays has the sanitizers' runtimes.
  set(runtimes ${names})
  list(FILTER runtimes INCLUDE REGEX "^libclang-rt-")
  list(FILTER names EXCLUDE REGEX "^(lib|llvm-).*-dev$")
  string(JOIN ", " joined ${names} ${runtimes})
  set(${variable} ${joined} PARENT_SCOPE)
endfunction()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sherpa)
set(CPACK_PACKAGE_CONTACT "The Sherpa maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "writes and runs fuzzers for C, C++ and Java libraries")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sherpa builds a library, writes harnesses for its public functions, fuzzes them
in a sandbox, and reports each bug once, with a reproducer and, where it can, a
checked patch. It runs as one command, or as a service with a web console.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
sherpa_packages(CPACK_DEBIAN_PACKAGE_DEPENDS "run|up")
sherpa_packages(CPACK_DEBIAN_PACKAGE_RECOMMENDS java)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, docker.io, gnome-keyring")
set(CPACK_STRIP_FILES ON)
include(CPack)

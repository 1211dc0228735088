"""The parts of build.py.

recipe      what to build, from recipe.json
toolchain   the compilers and the flags that instrument
sysroot     system packages that were unpacked for this build
site        the folders of one build, and running commands there
layout      which files of a repository are its library
roots       which folders hold its build files
ladder      the order in which cmake, meson, make, bazel and direct are tried
obstacles   edits that take a build system past its errors
stand_ins   the generated files of a build whose own generators cannot run
starlark    the values in a Bazel file
switches    a project's own options, and which of them to turn off
wrapper     stands in for the compiler, and records what a build system asks of it
units       one compiled source file
members     which units make up the library
completion  what else defines the symbols that those lack
line_marks  the #line directives of generated sources
library     the archive that comes of them
usage       the flags that a user of that archive needs
programs    the tests, examples and tools that use it
fuzzers     compiles and links the harnesses
leads       where to find what a failed build lacks
java/       all of that for a Java library; its stages.py lists the parts
"""

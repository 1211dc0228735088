"""The parts of build.py.

recipe      what to build, from recipe.json
toolchain   the compilers and the flags that instrument
site        the folders of one build, and running commands there
layout      which files of a repository are its library
ladder      the build systems, in the order that they are tried; cmake is the longest of them
wrapper     stands in for the compiler, and records what a build system asks of it
units       one compiled source file
library     the archive that comes of the units
usage       the flags that a user of that archive needs
fuzzers     compiles and links the harnesses
"""

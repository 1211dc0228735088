/* What a failed build says that it lacks, and which Debian package has it. Pure. */
#pragma once

#include "base/fault.h"

/*
 * The libraries and tools that the log names as missing, whether by a header, a pkg-config module,
 * a CMake package or a command. Each is reduced to its stem: <libfoo/bar.h> gives "foo".
 */
GStrv dependencies_missing(const char *log);

/* The stem of a library's name, however it is spelt. */
char *dependencies_stem(const char *name);

/*
 * The package for a stem, or NULL if none would help. Most follow Debian's naming rule, so this may
 * name a package that does not exist.
 */
char *dependencies_package(const char *stem);

/* The running program and its siblings. */
#pragma once

/* The path of another of Sherpa's programs. They are all installed in one folder. */
char *program_sibling(const char *name);

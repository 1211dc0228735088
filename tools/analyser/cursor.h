/* Conveniences over libclang. Returned text is interned: it is never freed, and == compares it. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

/* Disposes of the string. */
const char *cursor_text(CXString string);

const char *cursor_name(CXCursor cursor);
const char *cursor_spell(CXType type);
/* With its namespaces and classes, as a caller at file scope would write it. */
const char *cursor_qualified_name(CXCursor cursor);
/* The same in every translation unit, and for all instances of a template. */
const char *cursor_key(CXCursor cursor);

/* Whether it was made from a template, or is a member of a class that was. */
bool cursor_is_instance(CXCursor cursor);
/* The declaration that the source has for an instance; any other cursor stands for itself. */
CXCursor cursor_pattern(CXCursor cursor);

/* Arrays of CXCursor. */
GArray *cursor_children(CXCursor cursor);
GArray *cursor_parameters(CXCursor declaration);
/* The null cursor if there is none. */
CXCursor cursor_first_child(CXCursor cursor);
CXCursor cursor_last_child(CXCursor cursor);
/* The expression within any parentheses and casts. */
CXCursor cursor_unwrap(CXCursor expression);

bool cursor_is_function(CXCursor cursor);
/* Whether it holds declarations: a namespace, a class, an extern "C" block. */
bool cursor_is_scope(CXCursor cursor);
bool cursor_is_system(CXCursor cursor);
/* Whether it is the call to which a failed assert comes. */
bool cursor_fails_assertion(CXCursor cursor);
bool cursor_is_pointer(CXCursor expression);
/* Whether it is an integer, a truth value or an enum, under any alias. */
bool cursor_is_integral(CXType type);

/* False unless the expression is an integer constant. */
bool cursor_constant(CXCursor expression, gint64 *value);

/* The identifier at which it starts as written, a macro's name for example. NULL if none. */
const char *cursor_first_word(CXCursor cursor);

/* The file's real path. */
const char *cursor_file_path(CXFile file);
/* Where it is written, or where the macro that writes it is used. */
const char *cursor_file(CXCursor cursor, int *line);

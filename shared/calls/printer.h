/* Private to the printing of calls: print.c has the statements, and arguments.c the values. */
#pragma once

#include "apimodel/expression.h"
#include "calls/print.h"

/* One that holds an object, or points to one. */
typedef struct {
    const char *name;
    int pointers;
    bool is_const;
    const char *record;
} Variable;

/* A buffer that has been declared. */
typedef struct {
    const char *data;
    const char *size;
} Buffer;

typedef struct {
    const Calls *calls;
    ProgramStyle style;
    Emitter *file;
    Scope *scope;
    GHashTable *variables; /* Variable, by the id of its object */
    GHashTable *buffers;   /* Buffer, by its Value */
    bool is_harness;
    bool has_gap;                  /* something could not be printed */
    const Variable *jumper;        /* whose jump point is set, or NULL */
    bool has_landing;              /* and so is the stubs' */
    ExpressionArguments arguments; /* of the latest call, once arguments_list has run */
} Printer;

/* NULL, and a gap, if no call has left it. */
const Variable *printer_variable(Printer *printer, gint64 object);
void printer_declare(Printer *printer, const Product *product, Variable variable);

/* The variable's name, or with & or * before it to have so many pointers. */
const char *printer_with_pointers(const Printer *printer, const Variable *variable, int pointers);
/* The name with "." or "->". */
const char *printer_member_of(const Printer *printer, const Variable *variable);
/* NULL if the record has no such field. */
const ApiField *printer_field(const Printer *printer, const char *record, const char *name);

/* An expression for the number that a choice's bytes give. */
const char *printer_choice(Printer *printer, OpenChoice choice);

/* Declares the copies of all calls' bytes. Objects may keep pointing into one, so they come first.
 */
void arguments_declare_bytes(Printer *printer);

/*
 * Declares what a call needs, and gives the text between its parentheses. `range` is set to a
 * container that the call is to fill, if there is one.
 */
const char *arguments_list(Printer *printer, const Call *call, const char **range);

/* Assigns the call's values that are no parameter's to the fields of an object. */
void arguments_set_fields(Printer *printer, const Call *call, const Variable *object);

/* The name of a subclass of an abstract record, whose methods answer as the call's values say. */
const char *arguments_subclass(Printer *printer, const Call *call, const ApiRecord *record);

/* Keeps the output of the call that has just been printed. `result` is its variable, or NULL. */
void output_print_keeping(Printer *printer, const Call *call, const char *result);

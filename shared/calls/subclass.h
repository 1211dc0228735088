/* The classes that generated code derives from a library's abstract ones. */
#pragma once

#include "calls/stub.h"

/* Whether it is abstract, and a stub can stand for each of its pure methods. */
bool subclass_is_possible(const ApiRecord *record);

/* What the stub for one of its methods must do, given the others. */
StubDuty subclass_duty(const ApiRecord *record, const ApiField *method);

/* Writes one into the file's support, and gives its name. `stubs` has a name for each method. */
const char *subclass_write(Emitter *file, const ApiRecord *record, const GPtrArray *stubs);

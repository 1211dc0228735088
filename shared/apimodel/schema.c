#include "apimodel/schema.h"

#include "base/text.h"

#include <stddef.h>

static const char *const kinds[] = {
    "other",  "void",     "bool",   "char",      "byte",      "integer", "real", "enum",
    "record", "function", "stream", "arguments", "container", "view",    NULL,
};
static const char *const uses[] = {
    "read",      "written",    "advanced", "measured", "scanned",  "path",       "format",
    "freed",     "kept",       "adopted",  "tested",   "asserted", "index",      "divisor",
    "published", "unseen",     "compared", "cleared",  "sizes",    "descriptor", "guarded",
    "command",   "parts_kept", "emptied",  NULL,
};
static const char *const origins[] = {
    "fresh", "new", "shared", "loaded", "static", "argument", NULL,
};
static const char *const roles[] = {
    "unknown",  "bytes",   "string", "path",       "format",   "output", "array", "length",
    "end",      "count",   "result", "object",     "flags",    "choice", "index", "number",
    "callback", "context", "stream", "descriptor", "constant", NULL,
};
static const char *const effects[] = {"allocates", "frees",    "files", "exits",    "ends",
                                      "waits",     "destroys", "runs",  "installs", NULL};
static const char *const ownerships[] = {"none", "caller", "unknown", NULL};
static const char *const successes[] = {"unknown", "zero", "nonzero", NULL};
static const char *const forms[] = {"function", "method", "constructor", NULL};

G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == KIND_VIEW + 2);
G_STATIC_ASSERT(G_N_ELEMENTS(roles) == ROLE_CONSTANT + 2);
G_STATIC_ASSERT(1 << (G_N_ELEMENTS(uses) - 2) == USE_EMPTIED);

ApiRole api_role_named(const char *word)
{
    return (ApiRole)MAX(text_index(roles, word), 0);
}

#define SLOT(type, field, ...) {#field, offsetof(type, field), __VA_ARGS__}
#define SHAPE(type, ...)             \
    {                                \
        sizeof(type), (const Slot[]) \
        {                            \
            __VA_ARGS__,             \
            {                        \
                NULL                 \
            }                        \
        }                            \
    }

/* clang-format off */
static const Shape type_shape = SHAPE(ApiType,
    SLOT(ApiType, spelling, SLOT_CODE),
    SLOT(ApiType, pointee, SLOT_CODE),
    SLOT(ApiType, base, SLOT_CODE),
    SLOT(ApiType, kind, SLOT_ENUM, kinds),
    SLOT(ApiType, pointers, SLOT_INT),
    SLOT(ApiType, extent, SLOT_INT),
    SLOT(ApiType, size, SLOT_INT),
    SLOT(ApiType, is_reference, SLOT_FLAG),
    SLOT(ApiType, is_const, SLOT_FLAG),
    SLOT(ApiType, signature, SLOT_CODES),
    SLOT(ApiType, parts, SLOT_STRUCTS, .shape = &parameter_shape));

const Shape parameter_shape = SHAPE(ApiParameter,
    SLOT(ApiParameter, name, SLOT_CODE),
    SLOT(ApiParameter, role, SLOT_ENUM, roles),
    SLOT(ApiParameter, partner, SLOT_INT, .initial = API_NO_PARTNER),
    SLOT(ApiParameter, ownership, SLOT_ENUM, ownerships),
    SLOT(ApiParameter, releaser, SLOT_CODE),
    SLOT(ApiParameter, type, SLOT_STRUCT, .shape = &type_shape),
    SLOT(ApiParameter, has_default, SLOT_FLAG),
    SLOT(ApiParameter, is_filled, SLOT_FLAG),
    SLOT(ApiParameter, is_optional, SLOT_FLAG),
    SLOT(ApiParameter, is_fatal, SLOT_FLAG),
    SLOT(ApiParameter, uses, SLOT_BITS, uses),
    SLOT(ApiParameter, mask, SLOT_UNSIGNED),
    SLOT(ApiParameter, origins, SLOT_BITS, origins),
    SLOT(ApiParameter, values, SLOT_CODES),
    SLOT(ApiParameter, functions, SLOT_CODES),
    SLOT(ApiParameter, texts, SLOT_TEXTS));

const Shape function_shape = SHAPE(ApiFunction,
    SLOT(ApiFunction, name, SLOT_CODE),
    SLOT(ApiFunction, prototype, SLOT_TEXT),
    SLOT(ApiFunction, comment, SLOT_TEXT),
    SLOT(ApiFunction, file, SLOT_TEXT),
    SLOT(ApiFunction, line, SLOT_INT),
    SLOT(ApiFunction, include, SLOT_INT),
    SLOT(ApiFunction, form, SLOT_ENUM, forms),
    SLOT(ApiFunction, receiver, SLOT_CODE),
    SLOT(ApiFunction, is_variadic, SLOT_FLAG),
    SLOT(ApiFunction, is_deprecated, SLOT_FLAG),
    SLOT(ApiFunction, is_const, SLOT_FLAG),
    SLOT(ApiFunction, is_macro, SLOT_FLAG),
    SLOT(ApiFunction, parameters, SLOT_STRUCTS, .shape = &parameter_shape),
    SLOT(ApiFunction, result, SLOT_STRUCT, .shape = &type_shape),
    SLOT(ApiFunction, origins, SLOT_BITS, origins),
    SLOT(ApiFunction, ownership, SLOT_ENUM, ownerships),
    SLOT(ApiFunction, releaser, SLOT_CODE),
    SLOT(ApiFunction, success, SLOT_ENUM, successes),
    SLOT(ApiFunction, routine, SLOT_INT, .initial = -1),
    SLOT(ApiFunction, reach, SLOT_INT),
    SLOT(ApiFunction, effects, SLOT_BITS, effects),
    SLOT(ApiFunction, examples, SLOT_INT),
    SLOT(ApiFunction, after, SLOT_CODES),
    SLOT(ApiFunction, guards, SLOT_EXPRESSIONS),
    SLOT(ApiFunction, exceptions, SLOT_CODES));

const Shape routine_shape = SHAPE(ApiRoutine,
    SLOT(ApiRoutine, name, SLOT_TEXT),
    SLOT(ApiRoutine, file, SLOT_TEXT),
    SLOT(ApiRoutine, line, SLOT_INT),
    SLOT(ApiRoutine, complexity, SLOT_INT),
    SLOT(ApiRoutine, calls, SLOT_INTS),
    SLOT(ApiRoutine, piece_size, SLOT_TEXT),
    SLOT(ApiRoutine, arguments, SLOT_TEXT));

const Shape field_shape = SHAPE(ApiField,
    SLOT(ApiField, name, SLOT_CODE),
    SLOT(ApiField, type, SLOT_STRUCT, .shape = &type_shape));

const Shape record_shape = SHAPE(ApiRecord,
    SLOT(ApiRecord, name, SLOT_CODE),
    SLOT(ApiRecord, is_complete, SLOT_FLAG),
    SLOT(ApiRecord, is_class, SLOT_FLAG),
    SLOT(ApiRecord, is_constructible, SLOT_FLAG),
    SLOT(ApiRecord, is_deletable, SLOT_FLAG),
    SLOT(ApiRecord, holds_pointers, SLOT_FLAG),
    SLOT(ApiRecord, is_void, SLOT_FLAG),
    SLOT(ApiRecord, parent, SLOT_CODE),
    SLOT(ApiRecord, jump, SLOT_EXPRESSION),
    SLOT(ApiRecord, methods, SLOT_STRUCTS, .shape = &field_shape),
    SLOT(ApiRecord, fields, SLOT_STRUCTS, .shape = &field_shape),
    SLOT(ApiRecord, ancestors, SLOT_CODES));

const Shape constant_shape = SHAPE(ApiConstant,
    SLOT(ApiConstant, name, SLOT_CODE),
    SLOT(ApiConstant, value, SLOT_INT));

const Shape enum_shape = SHAPE(ApiEnum,
    SLOT(ApiEnum, name, SLOT_CODE),
    SLOT(ApiEnum, constants, SLOT_STRUCTS, .shape = &constant_shape));

const Shape api_shape = SHAPE(Api,
    SLOT(Api, language, SLOT_TEXT),
    SLOT(Api, problems, SLOT_TEXTS),
    SLOT(Api, prelude, SLOT_TEXTS),
    SLOT(Api, includes, SLOT_TEXTS),
    SLOT(Api, functions, SLOT_STRUCTS, .shape = &function_shape),
    SLOT(Api, records, SLOT_STRUCTS, .shape = &record_shape),
    SLOT(Api, enums, SLOT_STRUCTS, .shape = &enum_shape),
    SLOT(Api, routines, SLOT_STRUCTS, .shape = &routine_shape),
    SLOT(Api, literals, SLOT_TEXTS));
/* clang-format on */

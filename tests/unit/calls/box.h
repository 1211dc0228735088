/* The model of a small library, for the tests of calls and of the judge. */
#pragma once

#include "apimodel/api.h"

static inline ApiType box_type(const char *spelling, ApiKind kind)
{
    bool is_pointer = g_str_has_suffix(spelling, "*");
    return (ApiType){.spelling = spelling,
                     .pointee = kind == KIND_RECORD ? "Box" : "char",
                     .base = kind == KIND_RECORD ? "Box"
                             : kind == KIND_ENUM ? "Mode"
                                                 : "",
                     .kind = kind,
                     .pointers = is_pointer,
                     .size = 1,
                     .is_const = g_str_has_prefix(spelling, "const ")};
}

static inline void box_set_type(ApiType *type, const char *spelling, ApiKind kind)
{
    ApiType wanted = box_type(spelling, kind);
    wanted.signature = type->signature;
    wanted.parts = type->parts;
    *type = wanted;
}

/* Its name serves as its prototype. */
static inline ApiFunction *box_function(Api *api, const char *name, const char *result,
                                        ApiKind kind, int reach)
{
    ApiFunction *function = api_add_function(api);
    function->name = function->prototype = name;
    function->reach = reach;
    function->include = 1;
    box_set_type(&function->result, result, kind);
    return function;
}

static inline ApiParameter *box_parameter(Api *api, ApiFunction *function, const char *name,
                                          ApiRole role, const char *spelling, ApiKind kind)
{
    ApiParameter *parameter = api_add_parameter(api, function);
    parameter->name = name;
    parameter->role = role;
    box_set_type(&parameter->type, spelling, kind);
    return parameter;
}

/*
 * Box *box_parse(const char *text, size_t size, Mode mode);
 * int box_get(Box *box, int index);      which checks its index
 * int box_peek(Box *box, int offset);    which does not
 * int box_sum(Box *box);
 * void box_free(Box *box);
 */
static inline Api *box_api(void)
{
    Api *api = api_new();
    api->language = "c";
    g_ptr_array_add(api->includes, "box.h");
    api_add_record(api, "Box");
    ApiEnum *modes = api_add_enum(api, "Mode");
    *api_add_constant(api, modes) = (ApiConstant){"MODE_PLAIN", 0};
    *api_add_constant(api, modes) = (ApiConstant){"MODE_PACKED", 4};

    ApiFunction *parse = box_function(api, "box_parse", "Box *", KIND_RECORD, 50);
    box_parameter(api, parse, "text", ROLE_BYTES, "const char *", KIND_CHAR)->partner = 1;
    box_parameter(api, parse, "size", ROLE_LENGTH, "size_t", KIND_INTEGER)->partner = 0;
    box_parameter(api, parse, "mode", ROLE_CHOICE, "Mode", KIND_ENUM);
    ApiFunction *get = box_function(api, "box_get", "int", KIND_INTEGER, 2);
    box_parameter(api, get, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    box_parameter(api, get, "index", ROLE_INDEX, "int", KIND_INTEGER)->uses = USE_COMPARED;
    ApiFunction *peek = box_function(api, "box_peek", "int", KIND_INTEGER, 1);
    box_parameter(api, peek, "box", ROLE_OBJECT, "Box *", KIND_RECORD);
    box_parameter(api, peek, "offset", ROLE_NUMBER, "int", KIND_INTEGER);
    box_parameter(api, box_function(api, "box_sum", "int", KIND_INTEGER, 20), "box", ROLE_OBJECT,
                  "Box *", KIND_RECORD);
    box_parameter(api, box_function(api, "box_free", "void", KIND_VOID, 3), "box", ROLE_OBJECT,
                  "Box *", KIND_RECORD);
    return api;
}

#define PARSING(mode)                                                   \
    "harness: argument box_parse text bytes document\n"                 \
    "harness: value box_parse text bytes=0 ordinary hex=613f3f2c2000\n" \
    "harness: value box_parse mode " mode "\n"                          \
    "harness: is box_parse call rrr box_parse\n"                        \
    "harness: calls box_parse 0 document\n"
#define PARSED                                             \
    PARSING("number=0 ordinary")                           \
    "harness: gives box_parse result 0 0x5000 owned Box\n" \
    "harness: returns box_parse 0 document\n"
#define CALLING(name, shape, values)                                                            \
    "harness: value " name " box object=0\n" values "harness: is " name " call " shape " " name \
    "\n"                                                                                        \
    "harness: calls " name " 1 step\n"

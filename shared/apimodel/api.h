/*
 * The model of a library's API, and its stored form, fuzz/api.json.
 *
 * It holds two kinds of knowledge. Observations (types, uses, origins, effects) say what the source
 * shows. Conclusions (roles, ownership) say what a caller should do about it, and fall back on
 * names and comments where the source shows nothing. The keys of api.json are these fields' names.
 *
 * Everything in a model belongs to its Api. No string or list is NULL.
 */
#pragma once

#include "apimodel/name.h"

#include "base/json.h"

#define API_FILE "api.json"
#define API_MAX_PARAMETERS 32
#define API_NO_PARTNER (-1)

/* What is left of a type once its pointers, references and aliases are taken off. */
typedef enum {
    KIND_OTHER,
    KIND_VOID,
    KIND_BOOL,
    KIND_CHAR, /* plain char */
    KIND_BYTE, /* signed or unsigned char, std::byte */
    KIND_INTEGER,
    KIND_REAL,
    KIND_ENUM,
    KIND_RECORD, /* a struct, union or class, or a void * that serves as a handle */
    KIND_FUNCTION,
    KIND_STREAM,    /* FILE, or a C++ stream */
    KIND_ARGUMENTS, /* va_list */
    KIND_CONTAINER, /* std::string, or a std::vector of bytes: it copies what it is given */
    KIND_VIEW,      /* std::string_view, or a std::span of bytes */
} ApiKind;

typedef struct {
    const char *spelling; /* declares a variable of the type, without any reference */
    const char *pointee;  /* the same for what it points to, unqualified */
    const char *base;     /* identifies the innermost type; the name of an ApiRecord or ApiEnum */
    ApiKind kind;
    int pointers;
    int extent; /* the number of elements, for a parameter written as an array */
    int size;   /* of the innermost type in bytes; 0 if it is incomplete */
    bool is_reference;
    bool is_const;        /* the innermost type is */
    GPtrArray *signature; /* of KIND_FUNCTION: the spellings of its result and parameters */
    /* The same as ApiParameter, with the roles that the callback sees. A partner is a position
     * in this list, in which the result is 0. */
    GPtrArray *parts;
} ApiType;

/* What a function, or anything that it calls, does with a parameter. */
typedef enum {
    USE_READ = 1 << 0,      /* reads what it points to */
    USE_WRITTEN = 1 << 1,   /* writes there */
    USE_ADVANCED = 1 << 2,  /* reaches beyond the first element */
    USE_MEASURED = 1 << 3,  /* takes it as a whole string: strlen, strcmp */
    USE_SCANNED = 1 << 4,   /* reads on until something stops it: strtol, strchr */
    USE_PATH = 1 << 5,      /* names a file, a command or a host with it */
    USE_FORMAT = 1 << 6,    /* gives it to printf or a relative as the format */
    USE_FREED = 1 << 7,     /* releases it */
    USE_KEPT = 1 << 8,      /* stores it where it may outlive the call */
    USE_ADOPTED = 1 << 9,   /* stores it in a field that the library releases */
    USE_TESTED = 1 << 10,   /* compares it with null */
    USE_ASSERTED = 1 << 11, /* has a precondition on it */
    USE_INDEX = 1 << 12,    /* adds it to a pointer */
    USE_DIVISOR = 1 << 13,
    USE_PUBLISHED = 1 << 14,  /* stores it in a global */
    USE_UNSEEN = 1 << 15,     /* passes it to code whose source is not there */
    USE_COMPARED = 1 << 16,   /* checks a number against a bound but 0, or switches on it */
    USE_CLEARED = 1 << 17,    /* overwrites the whole struct, whatever it held */
    USE_SIZES = 1 << 18,      /* allocates that much, or loops that often */
    USE_DESCRIPTOR = 1 << 19, /* reads, writes or maps the file with that number */
    USE_GUARDED = 1 << 20,    /* compares it with null before it does anything else with it */
    USE_COMMAND = 1 << 21,    /* runs the program or the command that it names */
    USE_PARTS_KEPT = 1 << 22, /* stores a pointer that one of its members holds */
    USE_EMPTIED = 1 << 23,    /* releases what one of its members points to */
} ApiUse;

/* Where a pointer that a function hands out may come from. */
typedef enum {
    ORIGIN_FRESH = 1 << 0,    /* an allocation to which nothing else points */
    ORIGIN_NEW = 1 << 1,      /* the allocation is C++'s new, of one object */
    ORIGIN_SHARED = 1 << 2,   /* an allocation that is also stored in some object */
    ORIGIN_LOADED = 1 << 3,   /* a field or an element */
    ORIGIN_STATIC = 1 << 4,   /* a literal or a global */
    ORIGIN_ARGUMENT = 1 << 5, /* one of the function's own arguments */
} ApiOrigin;

/* What a function, or anything that it calls, may do to the process. */
typedef enum {
    EFFECT_ALLOCATES = 1 << 0,
    EFFECT_FREES = 1 << 1,
    EFFECT_FILES = 1 << 2,
    EFFECT_EXITS = 1 << 3,
    EFFECT_ENDS = 1 << 4,     /* exits on its main path, and not only when something fails */
    EFFECT_WAITS = 1 << 5,    /* sleeps, reads the terminal or uses the network */
    EFFECT_DESTROYS = 1 << 6, /* deletes or renames files, or starts or signals processes */
    EFFECT_RUNS = 1 << 7,     /* the latter */
    EFFECT_INSTALLS = 1 << 8, /* most of what it reaches it only names, for later calls to run */
} ApiEffect;

/* What a caller passes for a parameter. */
typedef enum {
    ROLE_UNKNOWN,
    ROLE_BYTES,  /* input; its size is its partner, its extent or its container's */
    ROLE_STRING, /* terminated input; a partner is its length all the same */
    ROLE_PATH,
    ROLE_FORMAT,
    ROLE_OUTPUT, /* room to write in; its capacity is its partner or its extent */
    ROLE_ARRAY,  /* elements other than bytes to read, sized in the same way */
    ROLE_LENGTH, /* the size of its partner, or a pointer to that */
    ROLE_END,    /* points past the end of its partner */
    ROLE_COUNT,  /* multiplies a length, as in fwrite */
    ROLE_RESULT, /* points to one variable for the function to set */
    ROLE_OBJECT,
    ROLE_FLAGS,  /* bits of `mask` */
    ROLE_CHOICE, /* an enumerator or a truth value */
    ROLE_INDEX,
    ROLE_NUMBER,
    ROLE_CALLBACK,
    ROLE_CONTEXT, /* the caller's own pointer, which the library only hands back */
    ROLE_STREAM,
    ROLE_DESCRIPTOR,
    ROLE_CONSTANT, /* always the first of its `values`: the header's version string, for one */
} ApiRole;

/* Whether the caller must release what a function hands out. */
typedef enum {
    OWNERSHIP_NONE,
    OWNERSHIP_CALLER,
    OWNERSHIP_UNKNOWN,
} ApiOwnership;

/* Which results of a function that returns a status mean that it worked. */
typedef enum {
    SUCCESS_UNKNOWN,
    SUCCESS_ZERO,
    SUCCESS_NONZERO,
} ApiSuccess;

typedef struct {
    const char *name; /* may be empty */
    ApiType type;
    bool has_default;
    bool is_filled;   /* a struct of which the function sets most fields before it reads any */
    bool is_optional; /* a callback that is stored in a field which the library tests for null */
    bool is_fatal; /* a callback after which the library ends the process or jumps, so that it may
                      leave */
    unsigned uses; /* ApiUse */
    unsigned mask; /* the bits that are tested with & */
    unsigned origins; /* ApiOrigin of a pointer that is stored through this one */
    ApiRole role;
    int partner;            /* another parameter's position, or API_NO_PARTNER */
    ApiOwnership ownership; /* of a pointer that is stored through this one */
    const char *releaser;   /* the function that releases that, if a constraint names one */
    ApiSuccess success; /* of a reading callback's result, if a recording shows it to be no count */
    /* What callers pass, the most usual first, and then what the function compares it with. */
    GPtrArray *values; /* numbers, and the names of public constants */
    GPtrArray *texts;  /* strings with C's escapes */
    /*
     * A callback may be given a stub, null if api_may_be_null, or one of these public functions.
     * Each has the callback's signature but for an object, which goes where the call takes its
     * context.
     */
    GPtrArray *functions;
} ApiParameter;

typedef enum {
    FORM_FUNCTION, /* static methods too */
    FORM_METHOD,
    FORM_CONSTRUCTOR,
} ApiForm;

/* A public function. */
typedef struct {
    const char *name; /* with its namespaces and class; it may end as in operator[] or get<int> */
    const char *prototype;
    const char *comment;
    const char *file; /* of the declaration, relative to the repository */
    int line;
    int include; /* how many of the Api's `includes` it takes to declare it */
    ApiForm form;
    const char *receiver; /* the record of a method or constructor; in Java, of any function */
    bool is_variadic;
    bool is_deprecated;
    bool is_const;         /* a method that leaves its object as it is */
    bool is_macro;         /* it wraps the function whose routine it has */
    GPtrArray *parameters; /* ApiParameter */

    ApiType result;
    unsigned origins; /* ApiOrigin of the result */
    ApiOwnership ownership;
    const char *releaser; /* of the result, if a constraint names one */
    ApiSuccess success;

    int routine;      /* its position in `routines`, or -1 if no definition was seen */
    int reach;        /* the complexity of all the routines that it can reach */
    unsigned effects; /* ApiEffect */

    int examples;      /* how often tests, examples and the README call it */
    GPtrArray *after;  /* the functions that they always call first on the same object */
    GPtrArray *guards; /* expressions (expression.h) that must hold for it to be called */

    GPtrArray *exceptions; /* in Java, the simple names of those that it declares or documents */
} ApiFunction;

/* A node of the call graph: any function that the library defines. */
typedef struct {
    const char *name;
    const char *file;
    int line;
    int complexity; /* cyclomatic */
    GArray *calls;  /* int: positions in `routines` */
    /* If it hands out pieces of a pool: the parameter with a piece's size, and all their names. */
    const char *piece_size;
    const char *arguments;
} ApiRoutine;

typedef struct {
    const char *name;
    ApiType type;
} ApiField;

typedef struct {
    const char *name;
    bool is_complete;
    bool is_class;         /* it has C++ constructors or a destructor to look after it */
    bool is_constructible; /* a caller can declare one with no arguments */
    bool is_deletable;     /* a caller may destroy one */
    bool holds_pointers;   /* at any depth, other than to constants */
    bool is_void;          /* it is a kind of handle that callers hold as a void pointer */
    const char *parent;    /* the record of its first public base class, or empty */
    GPtrArray *fields;     /* ApiField; the public ones */
    GPtrArray *ancestors;  /* in Java, the names of all that it extends or implements */
    /* ApiField: all the pure virtual methods of a class that a caller can derive from. The type of
     * one is that of a callback, and is constant if the method is. */
    GPtrArray *methods;
    /* The jmp_buf through which errors of calls on one leave, as an expression of its address $0;
     * or empty. */
    const char *jump;
} ApiRecord;

typedef struct {
    const char *name; /* with its scope */
    int value;
} ApiConstant;

typedef struct {
    const char *name;
    GPtrArray *constants; /* ApiConstant */
} ApiEnum;

typedef struct {
    const char *language; /* "c", "c++" or "java" */
    GPtrArray *prelude;   /* the standard headers that go before the library's */
    GPtrArray *includes;  /* the public headers as #include names them, in an order that compiles */
    GPtrArray *functions; /* ApiFunction */
    GPtrArray *records;   /* ApiRecord */
    GPtrArray *enums;     /* ApiEnum */
    GPtrArray *routines;  /* ApiRoutine */
    GPtrArray *literals;  /* strings with C's escapes; those compared with input come first */
    GPtrArray *problems;  /* sentences on what could not be indexed */

    struct ApiStore *store;
} Api;

Api *api_new(void);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* A copy of `text` that lives as long as the model. */
const char *api_text(Api *api, const char *text);

/* Each appends an empty item and returns it. */
ApiFunction *api_add_function(Api *api);
ApiParameter *api_add_parameter(Api *api, ApiFunction *function);
ApiParameter *api_add_part(Api *api, ApiType *type);
ApiRoutine *api_add_routine(Api *api);
ApiRecord *api_add_record(Api *api, const char *name);
ApiField *api_add_field(Api *api, ApiRecord *record);
ApiField *api_add_method(Api *api, ApiRecord *record);
ApiEnum *api_add_enum(Api *api, const char *name);
ApiConstant *api_add_constant(Api *api, ApiEnum *enumeration);

/* NULL if there is none of that name. */
const ApiRecord *api_record(const Api *api, const char *name);
const ApiEnum *api_enum(const Api *api, const char *name);
const ApiFunction *api_function(const Api *api, const char *name); /* the first of its overloads */

/* Whether the routine calls the one at this position in `routines`. */
bool api_calls(const ApiRoutine *caller, int callee);

/* Spells a type by its alias wherever the model names it. */
void api_rename_type(Api *api, const char *spelling, const char *alias);

Json *api_to_json(const Api *api);

/*
 * Reads a document that nobody vouches for. In the result every position is in range, and every
 * name, type and header is safe to write into source code. Fails with FAULT_INVALID.
 */
MUST_CHECK Api *api_from_json(const Json *document, GError **error);

/* Whether api_from_json would accept the text as a name or type, between quotes, or as a header. */
bool api_is_code(const char *text);
bool api_is_literal(const char *text);
bool api_is_header(const char *text);

/*
 * Adds to `reached`, which has a flag for each routine, all that the function can reach. Returns
 * the complexity of those that were not there yet.
 */
int api_reach(const Api *api, const ApiFunction *function, bool *reached);

static inline ApiParameter *api_parameter(const ApiFunction *function, int position)
{
    return function->parameters->pdata[position];
}

static inline int api_arity(const ApiFunction *function)
{
    return (int)function->parameters->len;
}

static inline bool api_is_input(const ApiParameter *parameter)
{
    return parameter->role == ROLE_BYTES || parameter->role == ROLE_STRING;
}

/* As main's argv, if its role is that of an array. */
static inline bool api_is_word_list(const ApiType *type)
{
    return type->kind == KIND_CHAR && type->pointers == 2 && !type->is_reference;
}

/* Whether it points to bytes, characters or void. */
static inline bool api_is_memory(const ApiType *type)
{
    return type->pointers == 1 &&
           (type->kind == KIND_CHAR || type->kind == KIND_BYTE || type->kind == KIND_VOID);
}

/* Whether it points to wide characters. */
static inline bool api_is_wide(const ApiType *type)
{
    return type->pointers == 1 && !type->is_reference && g_str_equal(type->pointee, "wchar_t");
}

/* The fields of a struct that has nothing but a pointer to bytes and their number, as iovec. */
typedef struct {
    const ApiField *bytes;
    const ApiField *length;
} ApiSpan;

/* Both are NULL for any other record, and for none. */
ApiSpan api_span(const ApiRecord *record);

/* Whether it is a C++ string, vector or view of bytes, which knows its own size. */
static inline bool api_is_text_class(const ApiType *type)
{
    return type->kind == KIND_CONTAINER || type->kind == KIND_VIEW;
}

/* Whether it is a pointer that the function tests, and asserts nothing about. */
static inline bool api_may_be_null(const ApiParameter *parameter)
{
    return parameter->type.pointers && !parameter->type.is_reference &&
           (parameter->uses & USE_TESTED || parameter->is_optional) &&
           !(parameter->uses & USE_ASSERTED);
}

static inline bool api_is_jump_buffer(const ApiType *type)
{
    return type->pointers && g_str_has_suffix(type->base, "__jmp_buf_tag");
}

static inline bool api_is_cpp(const Api *api)
{
    return g_str_equal(api->language, "c++");
}

/* The role that api.json calls so, in any letter case; or ROLE_UNKNOWN. */
ApiRole api_role_named(const char *word);

/* The function's first parameter with this role, or NULL. */
const ApiParameter *api_find_role(const ApiFunction *function, ApiRole role);

/* The position of its first parameter that is a record of this name or points to one, or -1. */
int api_find_record(const ApiFunction *function, const char *record);

/* The type that the function has where the callback has its context; NULL if it has no object
 * there. */
const ApiType *api_delegate_context(const ApiType *callback, const ApiFunction *function);

/* What most of the library's statuses mean. */
ApiSuccess api_convention(const Api *api);

/* Whether any of its parameters is bytes or a string. */
bool api_takes_input(const ApiFunction *function);

/* As name_has, for its name without namespaces and class. */
bool api_is_named(const ApiFunction *function, Words words);

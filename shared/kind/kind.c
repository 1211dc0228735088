#include "kind/kind.h"

#include "base/text.h"

/* Which name a bug gets often depends on the input that met it, so these share one. */
static const struct {
    const char *name;
    const char *kind;
} synonyms[] = {
    {"SEGV", "invalid-address"},
    {"BUS", "invalid-address"},
    {"unknown-crash", "invalid-address"},
    {"ABRT", "abort"},
    {"FPE", "integer-divide-by-zero"},
    {"ILL", "deadly-signal"},
    {"TRAP", "deadly-signal"},
    {"null-pointer-use", KIND_NULL},
    {"use-of-uninitialized-value", KIND_UNINITIALISED},
    {"allocation-size-too-big", "excessive-allocation"},
    {"rss-limit-exceeded", KIND_OUT_OF_MEMORY},
    {"calloc-overflow", "excessive-allocation"},
    {"reallocarray-overflow", "excessive-allocation"},
    {"invalid-shift-base", "invalid-shift"},
    {"invalid-shift-exponent", "invalid-shift"},
};

#define OUT_OF_BOUNDS                                                                           \
    "heap-buffer-overflow stack-buffer-overflow stack-buffer-underflow global-buffer-overflow " \
    "dynamic-stack-buffer-overflow container-overflow"

/* The first row that fits applies. */
static const struct {
    const char *kinds; /* separated by spaces */
    bool only_writes;
    KindInfo info;
} rows[] = {
    {OUT_OF_BOUNDS,
     true,
     {FAMILY_ACCESS, "high", "CWE-787", "Memory outside a buffer is written."}},
    {OUT_OF_BOUNDS,
     false,
     {FAMILY_ACCESS, "medium", "CWE-125", "Memory outside a buffer is read."}},
    {"out-of-bounds-index insufficient-object-size",
     false,
     {FAMILY_ACCESS, "high", "CWE-119", "An access lies outside its array or object."}},
    {"negative-size-param",
     false,
     {FAMILY_ACCESS, "high", "CWE-805", "A negative length is used as a very large one."}},
    {"heap-use-after-free use-after-poison",
     false,
     {FAMILY_ACCESS, "high", "CWE-416", "Memory is used after it was freed."}},
    {"stack-use-after-return stack-use-after-scope",
     false,
     {FAMILY_ACCESS, "high", "CWE-825", "A local variable is used after its life has ended."}},
    {"double-free", false, {FAMILY_ACCESS, "high", "CWE-415", "Memory is freed twice."}},
    {"bad-free",
     false,
     {FAMILY_ACCESS, "high", "CWE-763", "A pointer is freed that no allocation returned."}},
    {"alloc-dealloc-mismatch new-delete-type-mismatch",
     false,
     {FAMILY_ACCESS, "medium", "CWE-762",
      "Memory is freed in a way that does not fit its origin."}},
    {"invalid-address",
     false,
     {FAMILY_ACCESS, "high", "CWE-119", "A pointer is followed that points to no object."}},
    {KIND_NULL " invalid-null-argument",
     false,
     {FAMILY_ACCESS, "low", "CWE-476", "A null pointer is used where an object is needed."}},
    {"memcpy-param-overlap strcpy-param-overlap strncpy-param-overlap strcat-param-overlap",
     false,
     {FAMILY_ACCESS, "low", "CWE-475", "The source and the target of a copy overlap."}},
    {KIND_LEAK, false, {FAMILY_ALLOCATION, "low", "CWE-401", "Memory is allocated and lost."}},
    {"excessive-allocation",
     false,
     {FAMILY_ALLOCATION, "low", "CWE-789", "One allocation asks for far too much memory."}},
    {KIND_OUT_OF_MEMORY,
     false,
     {FAMILY_ALLOCATION, "low", "CWE-400", "One input makes the process run out of memory."}},
    {KIND_UNINITIALISED,
     false,
     {FAMILY_OPERATION, "medium", "CWE-457", "A value is used that nothing has set."}},
    {"signed-integer-overflow",
     false,
     {FAMILY_OPERATION, "medium", "CWE-190", "Signed arithmetic overflows, which is undefined."}},
    {"integer-divide-by-zero",
     false,
     {FAMILY_OPERATION, "low", "CWE-369", "An integer is divided by zero."}},
    {"invalid-shift",
     false,
     {FAMILY_OPERATION, "low", "CWE-1335", "A shift goes beyond what its type allows."}},
    {"float-cast-overflow",
     false,
     {FAMILY_OPERATION, "low", "CWE-681", "A number is converted to a type that cannot hold it."}},
    {"overwrites-const-input",
     false,
     {FAMILY_OPERATION, "low", "CWE-471", "The fuzzer's read-only input is written to."}},
    {KIND_ASSERTION " abort",
     false,
     {FAMILY_GIVING_UP, "low", "CWE-617", "A check fails and aborts the process."}},
    {"uncaught-exception",
     false,
     {FAMILY_GIVING_UP, "low", "CWE-248", "An exception is thrown and never caught."}},
    {"unexpected-exit deadly-signal",
     false,
     {FAMILY_GIVING_UP, "low", "CWE-705", "The process is ended in the middle of a call."}},
    {"stack-overflow",
     false,
     {FAMILY_RECURSION, "medium", "CWE-674", "Calls nest until the stack is exhausted."}},
    {"index-out-of-bounds",
     false,
     {FAMILY_ACCESS, "medium", "CWE-129", "An index lies outside its array, list or buffer."}},
    {"negative-array-size",
     false,
     {FAMILY_OPERATION, "low", "CWE-1284", "An array is made with a negative length."}},
    {"bad-cast",
     false,
     {FAMILY_OPERATION, "low", "CWE-704", "An object is cast to a class that it does not have."}},
    {"missing-class",
     false,
     {FAMILY_OPERATION, "low", "CWE-248", "A class or one of its members cannot be loaded."}},
    {"command-injection",
     false,
     {FAMILY_OPERATION, "high", "CWE-78", "The input chooses a program to run."}},
    {"code-injection",
     false,
     {FAMILY_OPERATION, "high", "CWE-94", "The input chooses code to load or to evaluate."}},
    {"query-injection",
     false,
     {FAMILY_OPERATION, "high", "CWE-943", "The input changes the syntax of a query."}},
    {"regex-injection",
     false,
     {FAMILY_OPERATION, "low", "CWE-1333", "The input changes a regular expression."}},
    {"path-traversal",
     false,
     {FAMILY_OPERATION, "high", "CWE-22", "The input chooses a file outside its folder."}},
    {"request-forgery",
     false,
     {FAMILY_OPERATION, "medium", "CWE-918", "The input makes the library connect to a host."}},
    {"security-issue",
     false,
     {FAMILY_OPERATION, "medium", "CWE-20", "One of Jazzer's detectors objects to a call."}},
    {KIND_ROUND_TRIP,
     false,
     {FAMILY_RESULT, "low", "CWE-172", "The library does not read back what it has written."}},
    {KIND_TIMEOUT, false, {FAMILY_HANG, "low", "CWE-834", "One input runs for many seconds."}},
};

/* The sanitizers' other names, which no row tells apart from any undefined behaviour. */
#define UNLISTED                                                                              \
    "undefined-behavior misaligned-pointer-use alignment-assumption pointer-overflow "        \
    "nullptr-with-offset nullptr-with-nonzero-offset nullptr-after-nonzero-offset "           \
    "invalid-bool-load invalid-enum-load invalid-builtin-use invalid-null-return "            \
    "float-divide-by-zero unsigned-integer-overflow non-positive-vla-index unreachable-call " \
    "missing-return function-type-mismatch dynamic-type-mismatch odr-violation "              \
    "initialization-order-fiasco intra-object-overflow invalid-pointer-pair "                 \
    "invalid-allocation-alignment strncat-param-overlap"

/* Those of shared/crash/identity.c. */
#define FINGERPRINTS "cause access release cycle loop"

GStrv kind_names(bool with_fingerprints)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_string_append_printf(names, "%s ", rows[i].kinds);
    g_string_append(names, with_fingerprints ? UNLISTED " " FINGERPRINTS : UNLISTED);
    return g_strsplit(names->str, " ", 0);
}

const char *kind_from_tool(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (g_str_equal(synonyms[i].name, name))
            return synonyms[i].kind;
    }
    return name;
}

const KindInfo *kind_info(const char *kind, bool writes)
{
    static const KindInfo undefined = {FAMILY_OPERATION, "low", "CWE-758",
                                       "The language leaves the result of an operation undefined."};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) kinds = g_strsplit(rows[i].kinds, " ", 0);
        if (text_index((const char *const *)kinds, kind) >= 0 && (writes || !rows[i].only_writes))
            return &rows[i].info;
    }
    return &undefined;
}

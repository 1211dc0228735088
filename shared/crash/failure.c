#include "crash/failure.h"

#include "base/text.h"

#include <string.h>

#define MAX_LINE_BYTES 80
#define LINE "\\n#fail-allocation ([a-z]+) (\\d{1,18}) (\\d{1,9})\\n\\z"

static const char *const allocators[] = {"", "malloc", "strdup", "new", "nothrow", NULL};

#define HEAD                                                                                      \
    "/* Once `countdown` is set, it counts the requests of one size down to the one that fails. " \
    "*/\n"                                                                                        \
    "static int " FAILURE_COUNTDOWN ";\n"                                                         \
    "__attribute__((no_sanitize(\"address\"))) static int fails(size_t size)\n"                   \
    "{\n"                                                                                         \
    "    return size == {{size}} && countdown > 0 && --countdown == 0;\n"                         \
    "}\n"

/* Each passes the other requests on to the sanitizer. */
static const char *const forms[] = {
    [ALLOCATOR_MALLOC] = HEAD
    "{{c}}void *__interceptor_malloc(size_t), *__interceptor_calloc(size_t, size_t),\n"
    "    *__interceptor_realloc(void *, size_t);\n"
    "void *malloc(size_t n){{sure}} { return fails(n) ? NULL : __interceptor_malloc(n); }\n"
    "void *calloc(size_t m, size_t n){{sure}} { return fails(m * n) ? NULL : "
    "__interceptor_calloc(m, n); }\n"
    "void *realloc(void *p, size_t n){{sure}} { return fails(n) ? NULL : "
    "__interceptor_realloc(p, n); }\n",
    [ALLOCATOR_STRDUP] = HEAD "{{c}}char *__interceptor_strdup(const char *);\n"
                              "char *strdup(const char *s){{sure}} { return fails(strlen(s) + 1) "
                              "? NULL : __interceptor_strdup(s); }\n",
    [ALLOCATOR_NEW] =
        "#include <new>\n" HEAD "void *operator new(size_t n) { return fails(n) ? throw "
        "std::bad_alloc() : operator new(n, std::nothrow); }\n"
        "void *operator new[](size_t n) { return fails(n) ? throw "
        "std::bad_alloc() : operator new[](n, std::nothrow); }\n",
    [ALLOCATOR_NOTHROW] =
        "#include <new>\n" HEAD "void *operator new(size_t n, const std::nothrow_t &) noexcept "
        "{ return fails(n) ? nullptr : operator new(n); }\n"
        "void *operator new[](size_t n, const std::nothrow_t &) noexcept "
        "{ return fails(n) ? nullptr : operator new[](n); }\n",
};

Failure failure_read(const GString *input)
{
    size_t start = input->len - MIN(input->len, MAX_LINE_BYTES);
    g_autoptr(GRegex) line = g_regex_new(LINE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(line, input->str, (gssize)input->len, (int)start, 0, &match, NULL))
        return (Failure){input->len};
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    int allocator = text_index(allocators, parts[1]);
    if (allocator <= 0)
        return (Failure){input->len};
    return (Failure){input->len - strlen(parts[0]), (Allocator)allocator,
                     g_ascii_strtoull(parts[2], NULL, 10), g_ascii_strtoull(parts[3], NULL, 10)};
}

char *failure_print(const Failure *failure, bool is_cpp)
{
    if (failure->allocator == ALLOCATOR_NONE)
        return NULL;
    g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, failure->size);
    return text_expand(forms[failure->allocator],
                       STRINGS("size", size, "c", is_cpp ? "extern \"C\" " : "", "sure",
                               is_cpp ? " noexcept" : ""),
                       NULL);
}

#include "fixer/patch/remedies.h"

#include "agent/hunk.h"

#include <criterion/criterion.h>
#include <string.h>

/* The source with the first proposal, or NULL. The crash is on the line with a `$`. */
static char *patched(const char *kind, const char *marked)
{
    int line = 1;
    for (const char *at = marked; *at != '$'; at++)
        line += *at == '\n';
    g_autoptr(GString) source = g_string_new(marked);
    g_string_replace(source, "$", "", 1);
    g_autoptr(Json) proposals = remedies_propose(&(Crash){kind, "", source->str, line});
    const Json *first = json_first(proposals);
    if (!first)
        return NULL;
    cr_assert_eq(
        g_string_replace(source, json_get_text(first, "old"), json_get_text(first, "new"), 0), 1);
    return g_strdup(source->str);
}

Test(remedies, each_leaves_by_the_functions_own_path_in_its_own_style)
{
    static const struct {
        const char *kind, *source, *expected;
    } cases[] = {
        {"integer-divide-by-zero",
         "int f(S *s)\n{\n\tif (!s)\n\t\treturn E_INVALID;\n$\treturn 9 / s->n;\n}\n",
         "\tif (s->n == 0)\n\t\treturn E_INVALID;\n\treturn 9 / s->n;"},
        {"null-dereference",
         "int f(S *s) {\n  if (s->n > 3) {\n    drop(s);\n    goto fail;\n  }\n"
         "$  return s->head->n;\nfail:\n  return -1;\n}\n",
         "  if (!s->head) {\n    drop(s);\n    goto fail;\n  }\n  return s->head->n;"},
        {"stack-buffer-overflow",
         "bool f(const char *p, size_t n)\n{\n    char to[8];\n$    memcpy(to, p, n);\n"
         "    return true;\n}\n",
         "    if (n >= sizeof to)\n        return false;\n    memcpy("},
        {"heap-buffer-overflow",
         "void f(int *v, size_t count, size_t i)\n{\n    if (i)\n$        v[i] = 0;\n}\n",
         "    if (i) {\n        if (i >= count)\n            return;\n        v[i] = 0;\n    }\n"},
        {"assertion-failure", "char *f(int n)\n{\n$    assert(n < 4);\n    return g(n);\n}\n",
         "    if (n >= 4)\n        return NULL;\n    assert(n < 4);"},
        {"assertion-failure",
         "int f(int n)\n{\n    for (; n; n++) {\n$        assert(n < 4);\n    }\n    return "
         "-1;\n}\n",
         "        if (n >= 4)\n            return -1;\n        assert(n < 4);"},
        {"integer-divide-by-zero",
         "int e(void) { return -1; }\nint f(S *s)\n{\n$    s->m /= s->n;\n    return 0;\n}\n",
         "    if (s->n == 0)\n        return -1;\n    s->m /="},
        {"memory-leak",
         "char *f(int n)\n{\n$    char *p = malloc(4);\n    if (!p)\n        return NULL;\n"
         "    if (n)\n        return NULL;\n    return p;\n}\n",
         "    if (n) {\n        free(p);\n        return NULL;\n    }\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = patched(cases[i].kind, cases[i].source);
        cr_assert(text && strstr(text, cases[i].expected), "%s:\n%s", cases[i].kind, text);
    }
}

Test(remedies, none_is_proposed_where_a_test_would_change_what_runs)
{
    static const char *const sources[] = {
        "bool f(int a, int b)\n{\n$    return a && 9 / b;\n}\n",
        "bool f(S *s)\n{\n$    return 9 / next(s);\n}\n",
        "void f(int b)\n{\n$    while (9 / b)\n        b--;\n}\n",
        "int f(int b)\n{\n$    return 9 / b;\n}\n",
        "$int x = 9 / b;\n",
        "void f(int b) {\n$ g(9 / b",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *text = patched("integer-divide-by-zero", sources[i]);
        cr_assert_null(text, "%s", text);
    }
}

Test(remedies, a_source_in_latin_1_keeps_its_bytes)
{
    g_autoptr(GString) source = g_string_new("void f(int b)\r\n{\r\n    if (b < 9) /* \xe9 */\r\n"
                                             "        g(\"\xfc\", 9 / b);\r\n}\r\n");
    g_autoptr(Json) proposals =
        remedies_propose(&(Crash){"integer-divide-by-zero", "", source->str, 4});
    const Json *first = json_first(proposals);
    cr_assert(hunk_apply(source, json_get_text(first, "old"), json_get_text(first, "new"), NULL));
    cr_assert_str_eq(source->str, "void f(int b)\r\n{\r\n    if (b < 9) { /* \xe9 */\r\n"
                                  "        if (b == 0)\r\n            return;\r\n"
                                  "        g(\"\xfc\", 9 / b);\r\n    }\r\n}\r\n");
}

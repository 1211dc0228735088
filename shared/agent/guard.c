#include "agent/guard.h"

#include "base/filename.h"
#include "base/text.h"

#include <string.h>

/* clang-format off */
static const char *const hidden_globs[] = {
    ".git", ".hg", ".svn", ".safefix", ".sherpa",
    ".env", ".env.*", ".netrc", ".npmrc", ".pypirc", ".ssh", ".aws", "*.pem", "*.key", "id_rsa*",
    NULL,
};

static const char *const protected_globs[] = {
    /* Tests. */
    "test", "tests", "testing", "testsuite", "testdata", "__tests__", "spec", "test_*", "test-*",
    "test.*", "tests.*", "*_test.*", "*_tests.*", "*-test.*", "*_unittest.*", "*.test.*", "*.spec.*",
    "unittest", "unittests", "conftest.py",
    /* CI. Most of it, and of the configuration, starts with a dot. */
    ".*", "ci", "Jenkinsfile", "Dockerfile*",
    /* Configuration. */
    "*.yml", "*.yaml", "*.toml", "*.ini", "*.cfg", "*.conf", "Makefile*", "GNUmakefile", "*.mk",
    "CMakeLists.txt", "*.cmake", "meson.build", "configure", "configure.ac", "setup.py",
    "requirements*.txt", "package.json", "pom.xml", "*.gradle*", "go.mod",
    /* Locks. */
    "*.lock", "*-lock.json", "go.sum",
    NULL,
};
/* clang-format on */

struct Guard {
    GRegex *hidden;
    GRegex *always_protected;
    GRegex *protected;
    GRegex *writable;
    GRegex *approval;
    const Sharing *sharing;
    const char *source;
    bool edits_withheld;
};

static void append_glob(GString *pattern, const char *glob)
{
    g_autofree char *tidy = guard_tidy(glob);
    bool is_anchored = strchr(tidy, '/') || glob[0] == '/' || g_str_has_prefix(glob, "./");
    g_string_append(pattern, is_anchored ? "|^" : "|(?:^|/)");
    for (const char *at = tidy; *at; at++) {
        if (g_str_has_prefix(at, "**/")) {
            g_string_append(pattern, "(?:.*/)?");
            at += 2;
        } else if (g_str_has_prefix(at, "**")) {
            g_string_append(pattern, ".*");
            at++;
        } else if (*at == '*' || *at == '?') {
            g_string_append(pattern, *at == '*' ? "[^/]*" : "[^/][\\x80-\\xbf]*");
        } else {
            g_string_append_printf(pattern, "\\x%02x", (guchar)*at);
        }
    }
    g_string_append(pattern, "(?:/|\\z)");
}

static GRegex *compile(const char *const *globs)
{
    g_autoptr(GString) pattern = g_string_new("(*FAIL)");
    for (; globs && *globs; globs++)
        append_glob(pattern, *globs);
    return g_regex_new(pattern->str, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

/* A list that cannot be compiled or matched gives `doubt`, which callers set to the safe side. */
static bool matches(const GRegex *globs, const char *path, bool doubt)
{
    g_autoptr(GError) error = NULL;
    bool matched = globs && g_regex_match_full(globs, path, -1, 0, 0, NULL, &error);
    return !globs || error ? doubt : matched;
}

Guard *guard_new(const GuardRules *rules)
{
    Guard *guard = g_new(Guard, 1);
    *guard = (Guard){compile(hidden_globs),
                     compile(protected_globs),
                     compile(rules->protected),
                     compile(rules->writable ? rules->writable : STRINGS("**")),
                     compile(rules->approval),
                     rules->sharing,
                     rules->source,
                     rules->edits_withheld};
    return guard;
}

void guard_free(Guard *guard)
{
    g_clear_pointer(&guard->hidden, g_regex_unref);
    g_clear_pointer(&guard->always_protected, g_regex_unref);
    g_clear_pointer(&guard->protected, g_regex_unref);
    g_clear_pointer(&guard->writable, g_regex_unref);
    g_clear_pointer(&guard->approval, g_regex_unref);
    g_free(guard);
}

const Sharing *guard_sharing(const Guard *guard)
{
    return guard->sharing;
}

char *guard_tidy(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    GString *tidy = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        if (**part && !g_str_equal(*part, "."))
            g_string_append_printf(tidy, "%s%s", tidy->len ? "/" : "", *part);
    }
    return g_string_free(tidy, false);
}

/* A backslash may only spell a byte that cannot be written, so that a file has just one path. */
static bool is_spelled_plainly(const char *path)
{
    g_autofree char *bytes = filename_bytes(path);
    g_autofree char *spelled = filename_spell_line(bytes);
    return !strchr(bytes, '\\') && g_str_equal(spelled, path);
}

static const char *fault_of_spelling(const char *path)
{
    if (strlen(path) > GUARD_MAX_PATH_BYTES)
        return "the path is too long";
    if (path[0] == '/' || (g_ascii_isalpha(path[0]) && path[1] == ':'))
        return "the path is absolute";
    if (!is_spelled_plainly(path) || strchr(path, '\x7F'))
        return "the path has a backslash or a control character";
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    return g_strv_contains((const char *const *)parts, "..") ? "the path has \"..\"" : NULL;
}

static bool is_withheld(const Guard *guard, const char *tidy)
{
    return guard->sharing && *tidy && g_str_has_prefix(tidy, guard->source) &&
           !sharing_has_spelled(guard->sharing, tidy + strlen(guard->source));
}

Ruling guard_judge(const Guard *guard, const char *path, bool writes)
{
    const char *fault = fault_of_spelling(path);
    if (fault)
        return (Ruling){VERDICT_DENY, fault};
    g_autofree char *tidy = guard_tidy(path);
    if (matches(guard->hidden, tidy, true))
        return (Ruling){VERDICT_DENY, "the path holds private state or credentials"};
    if (is_withheld(guard, tidy) && !(writes && guard->edits_withheld))
        return (Ruling){VERDICT_DENY, "Git tracks no such file, and the others are withheld"};
    if (!writes)
        return (Ruling){VERDICT_ALLOW, ""};
    if (matches(guard->always_protected, tidy, true))
        return (Ruling){VERDICT_DENY, "tests, CI, configuration and lock files are only read"};
    if (matches(guard->protected, tidy, true))
        return (Ruling){VERDICT_DENY, "the path is protected"};
    if (!matches(guard->writable, tidy, false))
        return (Ruling){VERDICT_DENY, "this task may not change that file"};
    if (matches(guard->approval, tidy, true))
        return (Ruling){VERDICT_REQUIRE_APPROVAL, "a change to this path needs approval"};
    return (Ruling){VERDICT_ALLOW, ""};
}

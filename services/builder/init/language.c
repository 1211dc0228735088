#include "builder/init/language.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <string.h>

/* A C header's provision for C++. A C++ header may say extern "C" too, but unconditionally. */
#define C_GUARD_PATTERN "(ifdef|defined)\\W*__cplusplus(.*\\n){1,3}.*extern \"C\""

#define MAX_HEADERS_READ 64
#define MAX_HEADER_BYTES (4 << 20)

/* A test or a bundled dependency is often in another language than the library. */
#define ASIDE_PATTERN                                                                              \
    "(^|/)(tests?|testing|examples?|samples?|bench\\w*|fuzz\\w*|oss-?fuzz|docs?|contrib|bindings|" \
    "cmake|third[_-]?party|vendor|extern(al)?|deps)/|(^|[/_.-])(test|fuzz)[^/]*$"

/* What only C++ says, in a header that makes no provision for C. */
#define CXX_HEADER_PATTERN \
    "^\\s*(namespace\\s+\\w|template\\s*<|class\\s+\\w[\\w\\s]*(\\{|:\\s*public))"

static const struct {
    const char *name;
    const char *fact; /* NULL if Sherpa cannot fuzz it */
    const char *const *sources;
    const char *const *headers;
} languages[] = {
    {"C", "c", STRINGS("c"), STRINGS("h")},
    {"C++", "c++", STRINGS("cc", "cpp", "cxx", "c++"), STRINGS("hh", "hpp", "hxx", "h++")},
    {"Java", "java", STRINGS("java")},
    {"C#", NULL, STRINGS("cs")},
    {"Go", NULL, STRINGS("go")},
    {"Haskell", NULL, STRINGS("hs")},
    {"JavaScript", NULL, STRINGS("js", "mjs", "jsx")},
    {"Kotlin", NULL, STRINGS("kt")},
    {"Perl", NULL, STRINGS("pl", "pm")},
    {"PHP", NULL, STRINGS("php")},
    {"Python", NULL, STRINGS("py")},
    {"Ruby", NULL, STRINGS("rb")},
    {"Rust", NULL, STRINGS("rs")},
    {"Swift", NULL, STRINGS("swift")},
    {"TypeScript", NULL, STRINGS("ts", "tsx")},
    {"Zig", NULL, STRINGS("zig")},
};

enum {
    ROW_C,
    ROW_CXX,
    ROW_JAVA,
    ROW_COUNT = G_N_ELEMENTS(languages)
};

/* Strongest first: weaker evidence counts only where there is none of a stronger kind. */
typedef enum {
    EVIDENCE_SOURCE,
    EVIDENCE_HEADER,
    EVIDENCE_ASIDE,
    EVIDENCE_COUNT,
} Evidence;

typedef struct {
    const Folder *root;
    GRegex *aside;
    int headers_read;
    bool has_files;
    gint64 bytes[EVIDENCE_COUNT][ROW_COUNT];
} Census;

static bool is_cxx_header(Census *census, const char *path)
{
    if (census->headers_read++ >= MAX_HEADERS_READ)
        return false;
    g_autoptr(GString) text = folder_read(census->root, path, MAX_HEADER_BYTES, NULL);
    return text && !g_regex_match_simple(C_GUARD_PATTERN, text->str, G_REGEX_RAW, 0) &&
           g_regex_match_simple(CXX_HEADER_PATTERN, text->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static void count_file(Census *census, const char *path, const char *extension, gint64 size)
{
    for (int n = 0; n < ROW_COUNT; n++) {
        bool is_header = languages[n].headers && text_index(languages[n].headers, extension) >= 0;
        if (!is_header && text_index(languages[n].sources, extension) < 0)
            continue;
        /* A package may well be called "example". */
        const char *packages = strstr(path, "src/main/");
        if (g_regex_match_full(census->aside, path,
                               n == ROW_JAVA && packages ? packages - path : -1, 0, 0, NULL, NULL))
            census->bytes[EVIDENCE_ASIDE][n] += size;
        else if (!is_header)
            census->bytes[EVIDENCE_SOURCE][n] += size;
        else if (n == ROW_C && is_cxx_header(census, path))
            census->bytes[EVIDENCE_HEADER][ROW_CXX] += size;
        else
            census->bytes[EVIDENCE_HEADER][n] += size;
    }
}

static TreeAction count_entry(const char *path, const struct stat *status, void *context,
                              GError **error G_GNUC_UNUSED)
{
    Census *census = context;
    g_autofree char *name = g_path_get_basename(path);
    if (*name == '.')
        return TREE_SKIP;
    if (!S_ISREG(status->st_mode))
        return TREE_CONTINUE;
    census->has_files = true;
    const char *dot = strrchr(name, '.');
    if (dot)
        count_file(census, path, dot + 1, status->st_size + 1);
    return TREE_CONTINUE;
}

/* The leader among the languages that Sherpa can fuzz, or among the others; -1 if there is none. */
static int leader(const Census *census, bool supported)
{
    int best = -1;
    for (int evidence = 0; evidence < EVIDENCE_COUNT && best < 0; evidence++) {
        const gint64 *bytes = census->bytes[evidence];
        for (int n = 0; n < ROW_COUNT; n++) {
            if ((languages[n].fact != NULL) == supported && bytes[n] > (best < 0 ? 0 : bytes[best]))
                best = n;
        }
    }
    return best;
}

/* Java beside a native build, or beside more native code than there is of it, is a binding. */
static bool is_binding(const Census *census)
{
    gint64 native = 0;
    for (int evidence = 0; evidence < EVIDENCE_ASIDE; evidence++)
        native += census->bytes[evidence][ROW_C] + census->bytes[evidence][ROW_CXX];
    bool has_build = false;
    for (const char *const *name = STRINGS("CMakeLists.txt", "meson.build", "configure.ac"); *name;
         name++)
        has_build |= folder_has_file(census->root, *name);
    return native > (has_build ? 0 : census->bytes[EVIDENCE_SOURCE][ROW_JAVA]);
}

const char *language_detect(const Folder *root, const char *name, GError **error)
{
    g_autoptr(GRegex) aside = g_regex_new(ASIDE_PATTERN, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    Census census = {.root = root, .aside = aside};
    if (!tree_walk(root, count_entry, &census, error))
        return NULL;
    for (int evidence = 0; evidence < EVIDENCE_COUNT && is_binding(&census); evidence++)
        census.bytes[evidence][ROW_JAVA] = 0;
    int language = leader(&census, true);
    if (language >= 0)
        return languages[language].fact;

    int other = leader(&census, false);
    if (other >= 0)
        fail(error, FAULT_SOURCE,
             "%s is written in %s, which Sherpa cannot fuzz; give it a C, C++ or Java library",
             name, languages[other].name);
    else
        fail(error, FAULT_SOURCE,
             "%s %s; give the repository or folder of a C, C++ or Java library", name,
             census.has_files ? "has no source files" : "is empty");
    return NULL;
}

#include "fixer/dependencies.h"

#include "recipe/recipe.h"

#define MAX_MISSING 16
#define NAME "([A-Za-z][\\w+.-]{0,60})"
#define LIBRARY "(lib(?!rar|tool)[a-z][\\w-]{1,60}+)(?!\\.\\w|/)"
#define PYTHON_MODULE "python3-"

typedef struct {
    const char *pattern; /* its first group is the name */
    bool is_certain;     /* that this is a library from elsewhere, so that its package is guessed */
    const char *prefix;  /* of the stem, where that is a package's whole name */
} Complaint;

static const Complaint complaints[] = {
    {"error: '" NAME "[^'\\n]*' file not found.*\\n.*# *include *<", true},
    {"error: '" NAME "[^'\\n]*' file not found"},
    {"Could NOT find " NAME, true},
    {"package configuration file provided by\\s+\"" NAME "\"", true},
    {"ERROR: (?:Dependency|C.* library) [\"']" NAME "[\"'] not found", true},
    {"(?:No package|Package) '" NAME "'(?: found|, required by)", true},
    {"checking for (?:\\w+ in -l|(?=\\S+\\.h\\b))" NAME "\\S*\\.\\.\\. no\\nconfigure: error",
     true},
    {"(?m)\\b" NAME ": (?:(?:command )?not found|No such file or directory)$"},
    {"ERROR: Program(?:\\(s\\))? \\[?'" NAME "'"},
    {"(?im)^(?=.*(?:found|find|install|requir|missing|need))(?!build\\.py: note: )"
     ".*?(?<![a-z])([ny]asm|gperf|ragel|re2c)(?![a-z])"},
    {"None of the required '" NAME, true},
    {"(?i)(?:not|n't|unable to) (?:find|locate) " LIBRARY, true},
    {"(?i)\\b" LIBRARY " (?:library )?(?:is |was )?(?:not found|required|missing)", true},
    {"(?i)(?:not|n't|unable to) (?:find|locate) " NAME},
    /* Each word of the line. */
    {"(?:configure: error:|\\G(?!\\A))[^A-Za-z\\n]*" NAME},
    {"No module named '" NAME "'", true, PYTHON_MODULE},
};

/* The packages that are not named lib<stem>-dev. A tool is here only if it works when moved. */
static const struct {
    const char *stems;
    const char *package;
} known[] = {
    {"z|zlib", "zlib1g-dev"},
    {"ssl|crypto|openssl", "libssl-dev"},
    {"bz2|bzip2|bzlib", "libbz2-dev"},
    {"lzma", "liblzma-dev"},
    {"lzo2?", "liblzo2-dev"},
    {"brotli.*", "libbrotli-dev"},
    {"curl", "libcurl4-openssl-dev"},
    {"expat", "libexpat1-dev"},
    {"xml2?", "libxml2-dev"},
    {"pcre2.*", "libpcre2-dev"},
    {"pcre", "libpcre3-dev"},
    {"glib2?|gobject|gio", "libglib2.0-dev"},
    {"boost", "libboost-dev"},
    {"eigen3?", "libeigen3-dev"},
    {"icu.*|unicode", "libicu-dev"},
    {"png(16)?", "libpng-dev"},
    {"jpeg(lib)?", "libjpeg-dev"},
    {"tiff(io)?", "libtiff-dev"},
    {"gif(-?lib)?", "libgif-dev"},
    {"freetype2?|ft2build", "libfreetype-dev"},
    {"n?cursesw?", "libncurses-dev"},
    {"gcrypt", "libgcrypt20-dev"},
    {"gnutls", "libgnutls28-dev"},
    {"mbed(tls|crypto|x509)", "libmbedtls-dev"},
    {"nettle", "nettle-dev"},
    {"uuid", "uuid-dev"},
    {"nlohmann(-json)?", "nlohmann-json3-dev"},
    {"rapidjson", "rapidjson-dev"},
    {"gawk", "gawk"},
    {"gperf", "gperf"},
    {"msgfmt|gettext", "gettext"},
    {"nasm", "nasm"},
    {"python", "python-is-python3"},
    {"ragel", "ragel"},
    {"re2c", "re2c"},
    {"xxd", "xxd"},
    {"yasm", "yasm"},
};

/* What a build should have written itself, is for another system, or is no library. */
#define HOPELESS                                                                               \
    ".|.*config.*|.*version.*|.*export.*|win.*|io|conio|direct|process|tchar|intrin|sys|linux" \
    "|mach.*|arm.*|arduino|threads|git|doxygen|python.+|perl|bison|flex"

static bool is_all(const char *pattern, const char *text)
{
    g_autofree char *anchored = g_strdup_printf("\\A(%s)\\z", pattern);
    return g_regex_match_simple(anchored, text, 0, 0);
}

static const char *known_package(const char *stem)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (is_all(known[i].stems, stem))
            return known[i].package;
    }
    return NULL;
}

char *dependencies_stem(const char *name)
{
    g_autoptr(GRegex) trimmings =
        g_regex_new("^lib-?|\\.h(pp|h|xx)?$|-\\d[\\d.]*$|\\.$", 0, 0, NULL);
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
    return g_regex_replace_literal(trimmings, lower, -1, 0, "", 0, NULL);
}

char *dependencies_package(const char *stem)
{
    const char *package = known_package(stem);
    if (package)
        return g_strdup(package);
    if (g_str_has_prefix(stem, PYTHON_MODULE))
        return recipe_is_package(stem) ? g_strdup(stem) : NULL;
    g_autofree char *guess = g_strdup_printf("lib%s-dev", stem);
    bool is_plausible = *stem && !is_all(HOPELESS, stem) && recipe_is_package(guess);
    return is_plausible ? g_steal_pointer(&guess) : NULL;
}

GStrv dependencies_missing(const char *log)
{
    GPtrArray *stems = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(complaints); i++) {
        g_autoptr(GRegex) regex = g_regex_new(complaints[i].pattern, 0, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(regex, log, 0, &match);
        for (; g_match_info_matches(match) && stems->len < MAX_MISSING;
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_autofree char *bare = dependencies_stem(name);
            g_autofree char *stem =
                g_strconcat(complaints[i].prefix ? complaints[i].prefix : "", bare, NULL);
            if (*stem && (complaints[i].is_certain || known_package(stem)) &&
                !g_ptr_array_find_with_equal_func(stems, stem, g_str_equal, NULL))
                g_ptr_array_add(stems, g_steal_pointer(&stem));
        }
    }
    g_ptr_array_add(stems, NULL);
    return (GStrv)g_ptr_array_free(stems, false);
}

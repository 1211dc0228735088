/*
 * Most rules are data: a pattern in the log, and a word for a list of the recipe. The log is the
 * repository's to write, so a pattern admits into a word only the characters that it expects.
 */
#include "fixer/rules.h"

#include "fixer/dependencies.h"
#include "recipe/recipe.h"

#define MAX_MATCHES 64
#define MAX_FAILURES 64

#define NOTE "(?m)^build\\.py: note: "
#define PATH "([\\w./+@][\\w./+@ -]{0,300})"
#define FLAG "(-[\\w=,.+-]{1,100})"
#define IN_C "(?m)\\.c:\\d+:\\d+: (?:fatal )?error: "
#define NOT_IN_STD(names) "error: no \\w+ named '(?:" names ")' in namespace 'std'"
#define UNDECLARED(names)                                                                          \
    "error: (?:unknown type name|use of undeclared identifier|call to undeclared \\w* ?function) " \
    "'(?:" names ")'"
#define MISSING_LIBRARY "(?:cannot find|unable to find library) -l([A-Za-z0-9_+.-]{1,100})"

#define IMPLICIT_CAST "(?:cannot initialize|assigning to) .* type 'void \\*'"
#define CXX_KEYWORD "unknown type name '(?:class|namespace|template)'"
#define CXX_HEADER "'(?:c(?:std\\w+|string)|string|vector|iostream)' file not found"
#define NAMES_OF_CXX17 "make_unique|string_view|optional|variant|filesystem|byte|any|\\w+_[tv]"
#define NAMES_OF_CXX20 "span|ranges|format|bit_cast|endian|integral|same_as|remove_cvref_t"

/* lld gives each definition a few lines that start with >>>. */
#define LLD_IN_LIBRARY "\\n(?:>>>.*\\n){0,3}?>>>.*library\\.a"
#define LLD_DUPLICATE_IN_LIBRARY "duplicate symbol: (?!main\\b).*" LLD_IN_LIBRARY LLD_IN_LIBRARY
#define GNU_DUPLICATE_IN_LIBRARY "library\\.a\\(.*multiple definition of .*library\\.a\\("

#define ENTRY_POINT_DECLARATION \
    "extern \"C\" int LLVMFuzzerTestOneInput(const unsigned char *, __SIZE_TYPE__);"

/* The account of one rung or one fuzzer. */
typedef struct {
    const char *log;
    const char *section; /* of the recipe, for what failed: "library" or "harness" */
    const Json *made_archives;
} Failure;

typedef struct {
    const char *pattern;
    const char *list;
    const char *word;    /* may refer to the pattern's groups */
    const char *section; /* NULL is the one that failed */
} Edit;

/* It has either edits or a function, which returns whether it changed the recipe. */
typedef struct {
    const char *name;
    const char *effect;
    const Edit *edits;
    bool (*apply)(Json *recipe, const Failure *failure);
} Rule;

#define EDITS(...) ((const Edit[]){__VA_ARGS__, {0}})

/* `word`, expanded for each match of the pattern. */
static GStrv find_all(const char *log, const char *pattern, const char *word)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, log, 0, &match);
    for (int i = 0; i < MAX_MATCHES && g_match_info_matches(match); i++) {
        g_autofree char *expanded = g_match_info_expand_references(match, word, NULL);
        g_strv_builder_add(words, expanded);
        g_match_info_next(match, NULL);
    }
    return g_strv_builder_end(words);
}

static bool make_edits(Json *recipe, const Failure *failure, const Edit *edits)
{
    bool changed = false;
    for (const Edit *edit = edits; edit->pattern; edit++) {
        const char *section = edit->section ? edit->section : failure->section;
        g_auto(GStrv) words = find_all(failure->log, edit->pattern, edit->word);
        for (char **word = words; *word; word++)
            changed |= recipe_add_word(recipe, section, edit->list, *word);
    }
    return changed;
}

static bool shows(const Failure *failure, const char *pattern)
{
    return g_regex_match_simple(pattern, failure->log, 0, 0);
}

/* libFuzzer is built with the system's C++ library, and one program cannot mix the two. */
static bool drop_libcxx(Json *recipe, const Failure *failure)
{
    bool is_absent = shows(failure, "-stdlib=libc\\+\\+") &&
                     shows(failure, "'\\w+' file not found|(find|library) -lc\\+\\+");
    if (!is_absent && !shows(failure, "undefined (symbol|reference).*std::__1::"))
        return false;
    bool in_library = recipe_add_word(recipe, "library", "drop_flags", "-stdlib=libc++");
    bool in_harness = recipe_add_word(recipe, "harness", "drop_flags", "-stdlib=libc++");
    return in_library || in_harness;
}

static const char *made_archive(const Failure *failure, const char *library)
{
    g_autofree char *wanted = g_strdup_printf("lib%s.a", library);
    json_each (archive, failure->made_archives) {
        g_autofree char *name = g_path_get_basename(json_text(archive));
        if (g_str_equal(name, wanted))
            return json_text(archive);
    }
    return NULL;
}

static bool ask_for(Json *recipe, const char *stem)
{
    g_autofree char *package = dependencies_package(stem);
    bool has_room = json_length(recipe_packages(recipe)) < RECIPE_MAX_PACKAGES;
    return package && has_room && recipe_add_word(recipe, "system", "packages", package);
}

static bool supply_libraries(Json *recipe, const Failure *failure)
{
    g_auto(GStrv) libraries = find_all(failure->log, MISSING_LIBRARY, "\\1");
    bool changed = false;
    for (char **library = libraries; *library; library++) {
        const char *archive = made_archive(failure, *library);
        g_autofree char *flag = g_strconcat("-l", *library, NULL);
        g_autofree char *stem = dependencies_stem(*library);
        if (archive)
            recipe_add_word(recipe, "harness", "archives", archive);
        changed |= archive ? recipe_add_word(recipe, "harness", "drop_flags", flag)
                           : ask_for(recipe, stem);
    }
    return changed;
}

static bool add_packages(Json *recipe, const Failure *failure)
{
    g_auto(GStrv) stems = dependencies_missing(failure->log);
    bool changed = false;
    for (char **stem = stems; *stem; stem++)
        changed |= ask_for(recipe, *stem);
    return changed;
}

/* "-DFOO_WITH_LIBPNG=OFF" and "--without-png" both speak of "png". */
static bool speaks_of(const char *option, const char *stem)
{
    g_autofree char *escaped = g_regex_escape_string(stem, -1);
    g_autofree char *pattern = g_strdup_printf("(^-D|-)(lib)?%s(-|=|$)", escaped);
    g_autofree char *dashed = g_strdelimit(g_strdup(option), "_", '-');
    return g_regex_match_simple(pattern, dashed, G_REGEX_CASELESS, 0);
}

/* An option suits one build system only, so that one is settled on. */
static bool opt_out(Json *recipe, const Failure *failure)
{
    g_auto(GStrv) notes =
        find_all(failure->log, NOTE "(\\w+) leaves parts out with ([\\w= -]+)$", "\\1 \\2");
    g_auto(GStrv) words = g_strsplit(*notes ? *notes : "", " ", -1);
    g_auto(GStrv) stems = dependencies_missing(failure->log);
    bool changed = false;
    for (char **stem = stems; *words && *stem; stem++) {
        for (char **option = words + 1; *option; option++) {
            if (speaks_of(*option, *stem))
                changed |= recipe_add_word(recipe, "library", "options", *option);
        }
    }
    if (changed)
        json_set_text(json_get(recipe, "library"), "system", words[0]);
    return changed;
}

static const Rule rules[] = {
    {"drop_libcxx", "dropped -stdlib=libc++", .apply = drop_libcxx},
    {"drop_flags", "dropped flags that clang refuses",
     EDITS({"error: (?:unknown argument:?|unsupported option) '" FLAG "'", "drop_flags", "\\1"},
           {"error: invalid (?:integral )?value '.*' in '" FLAG "'", "drop_flags", "\\1"},
           {"error: unsupported argument '([\\w.+-]+)' to option '-?" FLAG "'", "drop_flags",
            "*\\2*\\1*"},
           {"error: unknown target CPU '([\\w.+-]+)'", "drop_flags", "-m*=\\1"})},
    {"add_include_folder", "added the folder of a missing header",
     EDITS({NOTE "the header .* is in " PATH "$", "include_dirs", "\\1"})},
    {"switch_language", "changed the language that .c files are compiled as",
     EDITS({IN_C IMPLICIT_CAST, "flags", "-xc", "library"},
           {IN_C CXX_KEYWORD, "flags", "-xc++", "library"},
           {IN_C CXX_HEADER, "flags", "-xc++", "library"})},
    {"add_packages", "asked for the packages that the build lacks", .apply = add_packages},
    {"opt_out", "turned off the parts whose dependencies are missing", .apply = opt_out},
    {"define_macro", "defined a macro as the project's own build does",
     EDITS({NOTE "the project compiles with (-D\\w+=[\\w.-]+)$", "flags", "\\1"})},
    {"add_standard_header", "included standard headers that the code takes for granted",
     EDITS({UNDECLARED("u?int(?:\\d+|ptr|max)_t|U?INT\\d+_MAX|SIZE_MAX"), "flags",
            "-includestdint.h"},
           {UNDECLARED("size_t|ptrdiff_t|NULL"), "flags", "-includestddef.h"},
           {UNDECLARED("FILE|stderr|s?n?printf|fprintf"), "flags", "-includestdio.h"},
           {UNDECLARED("malloc|calloc|realloc|free|abort|exit"), "flags", "-includestdlib.h"},
           {UNDECLARED("mem(?:cpy|set|cmp|move)|str(?:len|n?cmp|n?cpy|chr)"), "flags",
            "-includestring.h"},
           {NOT_IN_STD("u?int\\d+_t"), "flags", "-includecstdint"},
           {NOT_IN_STD("mem(?:cpy|set|cmp|move)|strlen"), "flags", "-includecstring"},
           {NOT_IN_STD("numeric_limits"), "flags", "-includelimits"},
           {NOT_IN_STD("(?:unique|shared)_ptr"), "flags", "-includememory"},
           {NOT_IN_STD("function"), "flags", "-includefunctional"},
           {NOT_IN_STD("sort|find(?:_if)?|transform|reverse"), "flags", "-includealgorithm"},
           {NOT_IN_STD("(?:runtime|logic)_error|out_of_range|invalid_argument"), "flags",
            "-includestdexcept"})},
    {"set_standard", "changed the language standard",
     EDITS({"error: ISO C\\+\\+17 does not allow", "flags", "-std=gnu++14"},
           {NOT_IN_STD("auto_ptr|random_shuffle|bind(?:1st|2nd)"), "flags", "-std=gnu++14"},
           {NOT_IN_STD(NAMES_OF_CXX17), "flags", "-std=gnu++17"},
           {"error: .*C\\+\\+ ?1[47] (?:or|is required|compiler|support)", "flags", "-std=gnu++17"},
           {NOT_IN_STD(NAMES_OF_CXX20), "flags", "-std=gnu++20"},
           {UNDECLARED("concept|consteval|requires|char8_t"), "flags", "-std=gnu++20"},
           {"error: no member named '\\w+' in 'std::", "flags", "-std=gnu++20"},
           {"error: .*C\\+\\+ ?20", "flags", "-std=gnu++20"},
           {NOT_IN_STD("expected|byteswap|to_underlying|unreachable"), "flags", "-std=gnu++2b"},
           {IN_C ".*'(?:inline|restrict|asm|typeof)'", "flags", "-std=gnu11"},
           {IN_C ".*identifier 'nullptr'", "flags", "-std=gnu2x"})},
    /* A call with no declaration cuts a returned pointer in half, so libc declares more first. */
    {"allow_old_code", "allowed what older compilers only warned of",
     EDITS({"error: call to undeclared ", "flags", "-D_GNU_SOURCE"},
           {UNDECLARED("ssize_t|off_t|u_\\w+|PATH_MAX|M_PI"), "flags", "-D_GNU_SOURCE"},
           {"(?m)error: .* \\[-W([\\w+-]{1,60})\\]$", "flags", "-Wno-\\1"},
           {LLD_DUPLICATE_IN_LIBRARY, "flags", "-fcommon", "library"},
           {GNU_DUPLICATE_IN_LIBRARY, "flags", "-fcommon", "library"})},
    /* build.py keeps programs out of the library, so this one is in a harness or in a header. */
    {"rename_main", "renamed a second main",
     EDITS({"duplicate symbol: main\\b|multiple definition of .main'", "flags",
            "-Dmain=sherpa_unused_main", "harness"})},
    /* A function keeps the linkage of its first declaration. */
    {"declare_extern_c", "gave C linkage to what a C++ harness declares without it",
     EDITS({"undefined (?:symbol: |reference to .)LLVMFuzzerTestOneInput\\b", "cxx_prelude",
            ENTRY_POINT_DECLARATION, "harness"},
           {NOTE "the header " PATH " lacks extern \"C\"$", "cxx_prelude",
            "extern \"C\" {\n#include \"\\1\"\n}", "harness"})},
    {"supply_libraries", "supplied the libraries that the linker cannot find",
     .apply = supply_libraries},
    /* The fuzzers that never call such a library then link without it. */
    {"drop_libraries", "dropped the libraries that cannot be had",
     EDITS({MISSING_LIBRARY, "drop_flags", "-l\\1", "harness"})},
    {"supply_symbols", "linked what defines a missing symbol",
     EDITS({NOTE "the library (-l[\\w+.-]{1,100}) has ", "libraries", "\\1", "harness"},
           {NOTE "the source " PATH " has ", "support", "\\1", "library"})},
    {"exclude_sources", "left out the sources whose dependencies cannot be had",
     EDITS({NOTE "the rest builds without " PATH "$", "exclude", "\\1", "library"})},
};

static Failure failure_in(const char *account, const Evidence *evidence)
{
    bool of_fuzzer = g_str_has_prefix(account, "the fuzzer ");
    return (Failure){account, of_fuzzer ? "harness" : "library", evidence->made_archives};
}

static bool apply(const Rule *rule, Json *recipe, const Failure *failure)
{
    return rule->apply ? rule->apply(recipe, failure) : make_edits(recipe, failure, rule->edits);
}

/* A job has few repairs, so one serves every fuzzer that failed in the same way. */
static void apply_to_fuzzers(const Rule *rule, Json *recipe, char *const *accounts,
                             const Evidence *evidence)
{
    for (; *accounts; accounts++) {
        Failure failure = failure_in(*accounts, evidence);
        if (g_str_equal(failure.section, "harness"))
            apply(rule, recipe, &failure);
    }
}

Repair rules_repair(Json *recipe, const Evidence *evidence)
{
    g_autoptr(Json) before = recipe_of_library(recipe);
    g_auto(GStrv) accounts = g_strsplit(evidence->log, RECIPE_ERROR_MARK, MAX_FAILURES);
    for (char **account = accounts; *account; account++) {
        Failure failure = failure_in(*account, evidence);
        for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
            if (!apply(rule, recipe, &failure))
                continue;
            apply_to_fuzzers(rule, recipe, account + 1, evidence);
            g_autoptr(Json) after = recipe_of_library(recipe);
            return (Repair){rule->name, rule->effect,
                            json_equal(before, after) ? NODE_BUILD : NODE_PREPARE};
        }
    }
    return (Repair){0};
}

#include "fixer/rules.h"

#include "recipe/recipe.h"

#define MAX_LIBRARIES 64

static bool shows(const Evidence *evidence, const char *pattern)
{
    return g_regex_match_simple(pattern, evidence->log, 0, 0);
}

/* libFuzzer is built with the system's C++ library, and one program cannot mix the two. */
static bool drop_libcxx(Json *recipe, const Evidence *evidence)
{
    bool is_absent = shows(evidence, "-stdlib=libc\\+\\+") &&
                     shows(evidence, "'\\w+' file not found|(find|library) -lc\\+\\+");
    if (!is_absent && !shows(evidence, "undefined (symbol|reference).*std::__1::"))
        return false;
    bool in_library = recipe_add_word(recipe, "library", "drop_flags", "-stdlib=libc++");
    bool in_harness = recipe_add_word(recipe, "harness", "drop_flags", "-stdlib=libc++");
    return in_library || in_harness;
}

/* build.py keeps programs out of the library, so this one is in a harness or in a header. */
static bool rename_main(Json *recipe, const Evidence *evidence)
{
    return shows(evidence, "duplicate symbol: main\\b|multiple definition of .main'") &&
           recipe_add_word(recipe, "harness", "flags", "-Dmain=sherpa_unused_main");
}

static const char *made_archive(const Evidence *evidence, const char *library)
{
    g_autofree char *wanted = g_strdup_printf("lib%s.a", library);
    json_each (archive, evidence->made_archives) {
        g_autofree char *name = g_path_get_basename(json_text(archive));
        if (g_str_equal(name, wanted))
            return json_text(archive);
    }
    return NULL;
}

/* The flag goes either way: the fuzzers that never call the library then link without it. */
static bool replace_library(Json *recipe, const Evidence *evidence, const char *library)
{
    g_autofree char *flag = g_strconcat("-l", library, NULL);
    if (!recipe_add_word(recipe, "harness", "drop_flags", flag))
        return false;
    const char *archive = made_archive(evidence, library);
    if (archive) {
        recipe_add_word(recipe, "harness", "archives", archive);
    } else {
        g_autofree char *lower = g_strdelimit(g_ascii_strdown(library, -1), "_", '-');
        g_autofree char *package = g_strdup_printf("lib%s-dev", lower);
        recipe_add_word(recipe, "system", "packages", package);
    }
    return true;
}

static bool supply_libraries(Json *recipe, const Evidence *evidence)
{
    g_autoptr(GRegex) missing = g_regex_new(
        "(?:cannot find|unable to find library) -l([A-Za-z0-9_+.-]{1,100})", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int replaced = 0;
    g_regex_match(missing, evidence->log, 0, &match);
    while (g_match_info_matches(match) && replaced < MAX_LIBRARIES) {
        g_autofree char *library = g_match_info_fetch(match, 1);
        replaced += replace_library(recipe, evidence, library);
        g_match_info_next(match, NULL);
    }
    return replaced > 0;
}

static const Rule rules[] = {
    {"drop_libcxx", "dropped -stdlib=libc++", NODE_PREPARE, drop_libcxx},
    {"rename_main", "renamed a second main", NODE_BUILD, rename_main},
    {"supply_libraries", "replaced the libraries that the linker cannot find", NODE_BUILD,
     supply_libraries},
};

const Rule *rules_repair(Json *recipe, const Evidence *evidence)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].apply(recipe, evidence))
            return &rules[i];
    }
    return NULL;
}

#include "preferences/preferences.h"

#include "recipe/recipe.h"

#include <criterion/criterion.h>
#include <string.h>

#define EVERYTHING                                         \
    "# Für Sherpa\n"                                       \
    "targets: [parse]\n"                                   \
    "exclude:\n"                                           \
    "  functions: ['*_debug']\n"                           \
    "  files: [café/*]\n"                                  \
    "build:\n"                                             \
    "  subdir: lib\n"                                      \
    "  system: cmake\n"                                    \
    "  options: [-DWITH_ZLIB=OFF]\n"                       \
    "  flags: [-include, a.h, -include, b.h]\n"            \
    "  libraries: [-lz]\n"                                 \
    "packages: [zlib1g-dev]\n"                             \
    "constraints:\n"                                       \
    "  - {operation: parse, argument: hook, rule: null}\n" \
    "  - {operation: dump, rule: off, because: démo}\n"    \
    "suppressions:\n"                                      \
    "  - memory-leak in cache_*  # known\n"

static Json *parse(const char *text, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(text);
    return preferences_parse(".sherpa.yaml", bytes, error);
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(parse(text, &error), "%s", message);
    cr_assert(strstr(error->message, message), "%s", error->message);
}

static void assert_prints(const Json *value, const char *expected)
{
    g_autofree char *printed = json_print(value);
    cr_assert_str_eq(printed, expected);
}

Test(preferences, shape_the_recipe_and_the_constraints)
{
    g_autoptr(Json) preferences = parse(EVERYTHING, NULL);
    g_autoptr(Json) recipe = recipe_new("c", "lib");
    preferences_shape_recipe(preferences, recipe);
    cr_assert(recipe_check(recipe, NULL));
    const Json *library = json_get(recipe, "library");
    cr_assert_str_eq(json_get_text(library, "system"), "cmake");
    assert_prints(json_get(library, "flags"), "[\"-include\",\"a.h\",\"-include\",\"b.h\"]");
    assert_prints(json_get(library, "exclude"), "[\"café/*\"]");
    assert_prints(json_get(json_get(recipe, "harness"), "libraries"), "[\"-lz\"]");
    assert_prints(recipe_packages(recipe), "[\"zlib1g-dev\"]");
    assert_prints(json_get(preferences, "constraints"),
                  "[{\"operation\":\"parse\",\"argument\":\"hook\",\"rule\":\"null\","
                  "\"because\":\".sherpa.yaml says so\"},"
                  "{\"operation\":\"dump\",\"rule\":\"off\",\"because\":\"démo\"}]");
}

Test(preferences, fill_only_what_the_request_leaves_open)
{
    g_autoptr(Json) preferences = parse(EVERYTHING, NULL);
    g_autoptr(Json) stored = json_parse("{\"subdir\": \"src\", \"targets\": [\"load\"]}", -1, NULL);
    JobSpec spec = spec_view(stored);
    spec_complete(&spec, preferences);
    cr_assert_str_eq(spec.subdir, "src");
    assert_prints(spec.targets, "[\"load\"]");
    assert_prints(spec.suppressions, "[\"memory-leak in cache_*\"]");

    spec = spec_view(NULL);
    spec_complete(&spec, preferences);
    cr_assert_str_eq(spec.subdir, "lib");
    assert_prints(spec.targets, "[\"parse\"]");
}

Test(preferences, are_read_as_people_save_them)
{
    g_autoptr(Json) clean = parse(EVERYTHING, NULL);
    g_autoptr(GString) saved = g_string_new("\xEF\xBB\xBF" EVERYTHING);
    g_string_replace(saved, "\n", " \r\n\r\n", 0);
    g_string_replace(saved, "targets", "Targets", 0);
    g_string_replace(saved, "cmake", "CMake", 0);
    g_autoptr(Json) read = parse(saved->str, NULL);
    cr_assert(json_equal(read, clean));

    g_autoptr(Json) empty = parse("# Nothing yet.\n", NULL);
    assert_prints(json_get(empty, "targets"), "[]");
}

Test(preferences, name_the_line_and_the_key_of_a_mistake)
{
    assert_refused("\nsupressions: []", ":2: supressions: there is no such key");
    assert_refused("\nsupressions: []", "The nearest is suppressions.");
    assert_refused("build:\n  option: []", "The nearest is options.");
    assert_refused("packages:\n- a1\n- x; rm", ":3: packages.2: it must be the name of a Debian");
    assert_refused("constraints:\n- {operation: f, rule: of}", ":2: constraints.1: \"rule\" must");
    assert_refused("constraints:\n- operation: f", ":2: constraints.1.rule: it is missing");
    assert_refused("suppressions: [leak]", ":1: suppressions.1: it must be a finding's id");
    assert_refused("suppressions:\n- * in a.c", ":2: a text that starts with * needs quotes");
    assert_refused("suppressions:\n- Finding: timeout-0123abcd", "with `: ` in it needs quotes");
    assert_refused("build:\n  subdir:\xC2\xA0src\n  system: cmake", ":2: it has a no-break space");
    assert_refused("```yaml\ntargets: []\n```", ":1: Markdown's ``` is no YAML");
    assert_refused("targets: [*_parse]", ":1: a text that starts with * needs quotes");
    assert_refused("targets: [caf\xE9]", "save it as UTF-8");
}

Test(preferences, loosen_nothing)
{
    assert_refused("sandbox: none", "sandbox: there is no such key");
    assert_refused("build: {time_limit_sec: 9999}", "build.time_limit_sec: there is no such key");
    assert_refused("build: {subdir: a/../..}", "build.subdir: it must be a path");
    assert_refused("build: {include_dirs: [/etc]}", "build.include_dirs.1: it must be a path");
}

Test(preferences, refuse_what_is_too_large_or_too_deep)
{
    g_autofree char *brackets = g_strnfill(200000, '[');
    assert_refused(brackets, "nested more than 16 deep");

    g_autofree char *word = g_strnfill(100000, 'x');
    g_autoptr(GString) repeated = g_string_new(NULL);
    g_string_printf(repeated, "targets: [&a %s", word);
    g_autoptr(GString) many = g_string_new("targets: [a");
    for (int i = 0; i < 1000; i++) {
        g_string_append(repeated, ", *a");
        g_string_append(many, ", a");
    }
    assert_refused(g_string_append_c(repeated, ']')->str, "the file holds too much");
    assert_refused(g_string_append_c(many, ']')->str, "targets: it may have at most 1000 items");
}

#include "fixer/rules.h"

#include "base/text.h"
#include "recipe/recipe.h"

#include <criterion/criterion.h>

Test(rules, each_makes_its_edit_once)
{
    static const struct {
        const char *log, *rule, *section, *list, *word;
    } cases[] = {
        {"a.cc does not compile with -stdlib=libc++\na.cc:1:1: fatal error: 'map' file not found",
         "drop_libcxx", "library", "drop_flags", "-stdlib=libc++"},
        {"ld.lld: error: undefined symbol: std::__1::to_string(int)", "drop_libcxx", "harness",
         "drop_flags", "-stdlib=libc++"},
        {"ld.lld: error: duplicate symbol: main\n", "rename_main", "harness", "flags",
         "-Dmain=sherpa_unused_main"},
        {"ld: a.o: multiple definition of `main'; first", "rename_main", "harness", "flags",
         "-Dmain=sherpa_unused_main"},
        {"ld: cannot find -lcrc: No such file or directory", "supply_libraries", "harness",
         "archives", "deps/libcrc.a"},
        {"unable to find library -lcrc\nunable to find library -lBig_Num\n", "supply_libraries",
         "system", "packages", "libbig-num-dev"},
    };
    g_autoptr(Json) archives = json_from_strv((char *const *)STRINGS("libx.a", "deps/libcrc.a"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) recipe = recipe_new("c", "");
        Evidence evidence = {cases[i].log, archives};
        const Rule *rule = rules_repair(recipe, &evidence);
        cr_assert_not_null(rule, "%s", cases[i].log);
        cr_expect_str_eq(rule->name, cases[i].rule);
        const Json *list = json_get(json_get(recipe, cases[i].section), cases[i].list);
        cr_expect(json_has_text(list, cases[i].word), "%s", cases[i].log);
        cr_expect(recipe_check(recipe, NULL));
        cr_expect_null(rules_repair(recipe, &evidence), "%s", cases[i].log);
    }
}

Test(rules, none_applies_to_a_failure_that_only_looks_alike)
{
    for (const char *const *log =
             STRINGS("a.cc does not compile with -stdlib=libc++\na.cc:1:1: error: expected ';'",
                     "ld.lld: error: duplicate symbol: main_loop", "ld: cannot find crt1.o", "");
         *log; log++) {
        g_autoptr(Json) recipe = recipe_new("c", "");
        cr_expect_null(rules_repair(recipe, &(Evidence){*log}), "%s", *log);
    }
}

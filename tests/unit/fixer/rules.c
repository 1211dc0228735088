#include "fixer/rules.h"

#include "base/text.h"
#include "recipe/recipe.h"

#include <criterion/criterion.h>

#define FUZZER RECIPE_ERROR_MARK "the fuzzer f did not build\n"
#define NOTE "\nbuild.py: note: "

static bool lists(const Json *recipe, const char *section, const char *list, const char *word)
{
    return json_has_text(json_get(json_get(recipe, section), list), word);
}

Test(rules, each_makes_its_edit_once)
{
    static const struct {
        const char *log, *rule, *section, *list, *word;
    } cases[] = {
        {"a.cc does not compile with -stdlib=libc++\na.cc:1:1: fatal error: 'map' file not found",
         "drop_libcxx", "library", "drop_flags", "-stdlib=libc++"},
        {"ld.lld: error: undefined symbol: std::__1::to_string(int)", "drop_libcxx", "library",
         "drop_flags", "-stdlib=libc++"},
        {FUZZER "clang: error: unknown argument: '-fipa-pta'", "drop_flags", "harness",
         "drop_flags", "-fipa-pta"},
        {"error: invalid value 'c++29' in '-std=c++29'", "drop_flags", "library", "drop_flags",
         "-std=c++29"},
        {"clang: error: unsupported argument 'latin1' to option '-fexec-charset='", "drop_flags",
         "library", "drop_flags", "*-fexec-charset=*latin1*"},
        {"error: unknown target CPU 'z80'", "drop_flags", "library", "drop_flags", "-m*=z80"},
        {FUZZER "f.c:1:1: fatal error: 'a.h' file not found" NOTE "the header a.h is in my tests",
         "add_include_folder", "harness", "include_dirs", "my tests"},
        {"a.c:2:8: error: cannot initialize a variable of type 'int *' with an rvalue of type "
         "'void *'",
         "switch_language", "library", "flags", "-xc"},
        {"a.c:1:10: fatal error: 'vector' file not found", "switch_language", "library", "flags",
         "-xc++"},
        {"Could NOT find ZLIB (missing: ZLIB_LIBRARY)", "add_packages", "system", "packages",
         "zlib1g-dev"},
        {FUZZER NOTE "the project compiles with -DFUZZ_MODE=UTF-8", "define_macro", "harness",
         "flags", "-DFUZZ_MODE=UTF-8"},
        {"a.h:3:1: error: unknown type name 'uint8_t'", "add_standard_header", "library", "flags",
         "-includestdint.h"},
        {"a.h:3:6: error: no member named 'numeric_limits' in namespace 'std'",
         "add_standard_header", "library", "flags", "-includelimits"},
        {"a.cc:1:9: error: ISO C++17 does not allow dynamic exception specifications",
         "set_standard", "library", "flags", "-std=gnu++14"},
        {FUZZER "f.cc:4:6: error: no type named 'string_view' in namespace 'std'", "set_standard",
         "harness", "flags", "-std=gnu++17"},
        {"a.h:4:1: error: unknown type name 'concept'", "set_standard", "library", "flags",
         "-std=gnu++20"},
        {FUZZER "f.cc:4:9: error: no member named 'contains' in 'std::map<int, int>'",
         "set_standard", "harness", "flags", "-std=gnu++20"},
        {NOTE "the rest builds without lib/crc.c", "exclude_sources", "library", "exclude",
         "lib/crc.c"},
        {"a.c:4:1: error: unknown type name 'inline'", "set_standard", "library", "flags",
         "-std=gnu11"},
        {"a.c:4:1: error: type specifier missing, defaults to 'int' [-Wimplicit-int]\n",
         "allow_old_code", "library", "flags", "-Wno-implicit-int"},
        {"a.c:4:1: error: call to undeclared function 'strdup'", "allow_old_code", "library",
         "flags", "-D_GNU_SOURCE"},
        {FUZZER "ld.lld: error: duplicate symbol: level\n>>> defined at a.h:1\n"
                ">>>  a.o:(level) in archive /w/library.a\n>>> defined at a.h:1\n"
                ">>>  b.o:(.bss+0x0) in archive /w/library.a\n",
         "allow_old_code", "library", "flags", "-fcommon"},
        {"ld.lld: error: duplicate symbol: main\n", "rename_main", "harness", "flags",
         "-Dmain=sherpa_unused_main"},
        {"ld: a.o: multiple definition of `main'; first", "rename_main", "harness", "flags",
         "-Dmain=sherpa_unused_main"},
        {FUZZER NOTE "the header lib/a.h lacks extern \"C\"", "declare_extern_c", "harness",
         "cxx_prelude", "extern \"C\" {\n#include \"lib/a.h\"\n}"},
        {"ld: cannot find -lcrc: No such file or directory", "supply_libraries", "harness",
         "archives", "deps/libcrc.a"},
        {FUZZER NOTE "the library -lz has inflate", "supply_symbols", "harness", "libraries",
         "-lz"},
        {FUZZER NOTE "the source tests/io.c has slurp", "supply_symbols", "library", "support",
         "tests/io.c"},
    };
    g_autoptr(Json) archives = json_from_strv((char *const *)STRINGS("libx.a", "deps/libcrc.a"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) recipe = recipe_new("c", "");
        Evidence evidence = {cases[i].log, archives};
        Repair repair = rules_repair(recipe, &evidence);
        cr_assert_not_null(repair.rule, "%s", cases[i].log);
        cr_expect_str_eq(repair.rule, cases[i].rule, "%s", cases[i].log);
        cr_expect(lists(recipe, cases[i].section, cases[i].list, cases[i].word), "%s",
                  cases[i].log);
        cr_expect_eq(repair.rebuild == NODE_BUILD, g_str_equal(cases[i].section, "harness"), "%s",
                     cases[i].log);
        cr_expect(recipe_check(recipe, NULL));
        cr_expect_null(rules_repair(recipe, &evidence).rule, "%s", cases[i].log);
    }
}

Test(rules, a_missing_library_is_asked_for_before_it_is_dropped)
{
    g_autoptr(Json) recipe = recipe_new("c", "");
    Evidence evidence = {FUZZER "ld.lld: error: unable to find library -lBig_Num\n"};
    cr_expect_eq(rules_repair(recipe, &evidence).rebuild, NODE_PREPARE);
    cr_expect(lists(recipe, "system", "packages", "libbig-num-dev"));
    cr_expect_not(lists(recipe, "harness", "drop_flags", "-lBig_Num"));
    cr_expect_eq(rules_repair(recipe, &evidence).rebuild, NODE_BUILD);
    cr_expect(lists(recipe, "harness", "drop_flags", "-lBig_Num"));
}

Test(rules, a_dependency_that_cannot_be_had_is_turned_off)
{
    g_autoptr(Json) recipe = recipe_new("c", "");
    Evidence evidence = {"Could NOT find PNG (missing: PNG_LIBRARY)" NOTE
                         "cmake leaves parts out with -DA_APNG=OFF -DA_WITH_LIBPNG=OFF -DSSE=OFF"};
    cr_expect_str_eq(rules_repair(recipe, &evidence).rule, "add_packages");
    cr_expect_str_eq(rules_repair(recipe, &evidence).rule, "opt_out");
    g_autofree char *options = json_print(json_get(json_get(recipe, "library"), "options"));
    cr_expect_str_eq(options, "[\"-DA_WITH_LIBPNG=OFF\"]");
    cr_expect_str_eq(json_get_text(json_get(recipe, "library"), "system"), "cmake");
}

Test(rules, the_first_rung_is_repaired_first_and_all_fuzzers_together)
{
    g_autoptr(Json) recipe = recipe_new("c", "");
    Evidence rungs = {RECIPE_ERROR_MARK
                      "a.c:1:1: error: unknown type name 'inline'\n" RECIPE_ERROR_MARK
                      "error: unknown argument: '-fx'\n"};
    cr_expect_str_eq(rules_repair(recipe, &rungs).rule, "set_standard");

    Evidence fuzzers = {FUZZER NOTE "the header a.h is in one\n" FUZZER NOTE
                                    "the header b.h is in two"};
    cr_expect_str_eq(rules_repair(recipe, &fuzzers).rule, "add_include_folder");
    cr_expect(lists(recipe, "harness", "include_dirs", "two"));
}

Test(rules, none_applies_to_a_failure_that_only_looks_alike)
{
    for (const char *const *log =
             STRINGS("a.cc does not compile with -stdlib=libc++\na.cc:1:1: error: expected ';'",
                     "ld.lld: error: duplicate symbol: main_loop", "ld: cannot find crt1.o",
                     NOTE "the project compiles with -DA=$(id)", NOTE "the source -o/x has y", "");
         *log; log++) {
        g_autoptr(Json) recipe = recipe_new("c", "");
        cr_expect_null(rules_repair(recipe, &(Evidence){*log}).rule, "%s", *log);
    }
}

#include "recipe/recipe.h"

#include "base/text.h"

#include <criterion/criterion.h>

Test(packages, a_list_reads_the_same_however_it_was_saved)
{
    g_autoptr(Json) names = json_array();
    cr_assert(recipe_read_packages("\xEF\xBB\xBF"
                                   "g++ # why\r\n\r\n# no\r\n  libz-dev\r\ng++",
                                   names, NULL));
    g_autofree char *text = json_print(names);
    cr_expect_str_eq(text, "[\"g++\",\"libz-dev\"]");
}

Test(packages, only_a_name_gets_to_apt)
{
    for (const char *const *line = STRINGS("-oDebug::x=1", "a b", "./a.deb", "libc6-", "lib*",
                                           "a=1", "$(id)", "Zlib", "\xff\xfe");
         *line; line++) {
        g_autoptr(Json) names = json_array();
        g_autoptr(GError) error = NULL;
        g_autofree char *text = g_strconcat("m4\n", *line, NULL);
        cr_assert_not(recipe_read_packages(text, names, &error), "%s", *line);
        cr_expect(g_str_has_prefix(error->message, "line 2 "));
    }
}

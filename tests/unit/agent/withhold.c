#include "agent/withhold.h"

#include "agent/guard.h"
#include "base/text.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>

#define HELD WITHHELD_LINE

Test(withhold, replaces_the_lines_about_a_withheld_file_and_no_others)
{
    static const char *const cases[][2] = {
        {"/work/src/my lib/new.c:1:5: error: x\n    1 | a;\n      | ^\nold.c:2: note\n 2 | b;",
         HELD "\n" HELD "\n" HELD "\nold.c:2: note\n 2 | b;"},
        {"#0 0x1 in hidden ../my lib/new.c:1\n#1 0x2 in known /work/old.c:9",
         HELD "\n#1 0x2 in known /work/old.c:9"},
        {"\tat a.New.run(New.java:3)", HELD},
        {"a/New.java:1: error: x\n  class New {}\n  ^", HELD "\n" HELD "\n  ^"},
        {"cc -c old.c 'my lib/new.c'", "cc -c old.c 'my lib/new.c'"},
    };
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    g_autoptr(Folder) source = folder_open(path, NULL);
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    sharing_add(sharing, "old.c");
    cr_assert(folder_write_text(source, "old.c", "b;\n", NULL) &&
              folder_write_text(source, "my lib/new.c", "a;\n", NULL) &&
              folder_write_text(source, "a/New.java", "class New {}\r\n", NULL) &&
              sharing_withhold_rest(sharing, source, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = withhold_quotes(sharing, source, cases[i][0]);
        cr_expect_str_eq(text, cases[i][1]);
    }
    cr_assert(tree_empty(source, NULL) && g_rmdir(path) == 0);
}

Test(withhold, only_a_rule_may_edit_a_withheld_file_and_nobody_reads_it)
{
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    sharing_add(sharing, "lib/old.c");
    GuardRules rules = {.sharing = sharing, .source = "src/"};
    g_autoptr(Guard) model = guard_new(&rules);
    rules.edits_withheld = true;
    g_autoptr(Guard) rule = guard_new(&rules);
    for (const char *const *path = STRINGS("", "src", "src/lib/", "./src/lib/old.c", "fuzz/a.c");
         *path; path++)
        cr_expect_eq(guard_judge(model, *path, false).verdict, VERDICT_ALLOW, "%s", *path);
    cr_expect_eq(guard_judge(model, "src//lib/new.c", true).verdict, VERDICT_DENY);
    cr_expect_eq(guard_judge(rule, "src/lib/new.c", false).verdict, VERDICT_DENY);
    cr_expect_eq(guard_judge(rule, "src/lib/new.c", true).verdict, VERDICT_ALLOW);
}

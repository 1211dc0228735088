#include "sherpa/export/selection.h"

#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>

Test(selection, a_java_harness_that_may_quote_untracked_tests_loses_its_phrases)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    g_autoptr(Folder) job = folder_open(path, NULL);
    cr_assert(folder_write_text(
        job, "fuzz/F.java", "{\n    phrases(\n        \"a\\\");\",\n        \"b\");\n}\n", NULL));
    g_autoptr(Sharing) sharing = sharing_new(SHARING_UNKNOWN);
    Selection selection = {sharing, (char *[]){NULL}};
    cr_assert(selection_copy_harness(&selection, job, "F.java", job, NULL));
    g_autoptr(GString) copy = folder_read(job, "F.java", 100, NULL);
    cr_expect_str_eq(copy->str, "{\n    phrases();\n}\n");
    cr_assert(tree_empty(job, NULL) && g_rmdir(path) == 0);
}

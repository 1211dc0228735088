#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <unistd.h>

static Folder *root;

static void make_root(void)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    root = folder_open(path, NULL);
    cr_assert(folder_write_text(root, "secret", "outside", NULL));
}

static void remove_root(void)
{
    g_autoptr(Folder) parent = folder_open(g_get_tmp_dir(), NULL);
    g_autofree char *name = g_path_get_basename(folder_path(root));
    cr_assert(tree_remove(parent, name, NULL));
    folder_close(root);
}

TestSuite(folder, .init = make_root, .fini = remove_root);

Test(folder, nothing_that_a_sandbox_leaves_leads_outside_or_blocks)
{
    g_autoptr(Folder) job = folder_make(root, "job", NULL);
    cr_assert_eq(symlinkat("../secret", folder_fd(job), "link"), 0);
    cr_assert_eq(symlinkat("..", folder_fd(job), "up"), 0);
    cr_assert_eq(mkfifoat(folder_fd(job), "pipe", 0644), 0);

    const char *paths[] = {"link", "up/secret", "../secret", "/etc/passwd", "pipe"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        cr_assert_null(folder_read(job, paths[i], 1 << 20, NULL), "%s", paths[i]);
    cr_assert_not(folder_write_text(job, "up/secret", "changed", NULL));
    cr_assert(folder_write_text(job, "link", "changed", NULL));
    cr_assert(tree_remove(root, "job", NULL));

    g_autoptr(GString) secret = folder_read(root, "secret", 100, NULL);
    cr_assert_str_eq(secret->str, "outside");
}

Test(folder, emptying_keeps_the_folder_and_what_its_links_lead_to)
{
    g_autoptr(Folder) job = folder_make(root, "job", NULL);
    cr_assert(folder_write_text(job, "deep/er/file", "", NULL));
    cr_assert_eq(symlinkat("..", folder_fd(job), "up"), 0);

    cr_assert(tree_empty(job, NULL));
    g_auto(GStrv) names = folder_list(root, "job", NULL);
    cr_assert_eq(g_strv_length(names), 0);
    cr_assert(folder_has_file(root, "secret"));
}

Test(folder, a_read_is_bounded)
{
    cr_assert_null(folder_read(root, "secret", 6, NULL));
    g_autoptr(GString) tail = folder_read_tail(root, "secret", 4, NULL);
    cr_assert_str_eq(tail->str, "side");
}

Test(folder, only_what_the_user_wrote_counts_as_an_edit)
{
    static const char *const files[][2] = {
        {"one/public/fuzz/same.c", "1"},
        {"fuzz/same.c", "1"},
        {"one/public/fuzz/edited.c", "1"},
        {"fuzz/edited.c", "mine"},
        {"one/public/fuzz/half.c", "1"},
        {"killed/public/fuzz/half.c", "2"},
        {"fuzz/half.c", "2"},
        {"fuzz/added.c", "mine"},
        {"fuzz/corpus/a/input", "x"},
        {"fuzz/build_full.log", "x"},
        {"fuzz/same.calls", "x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        cr_assert(folder_write_text(root, files[i][0], files[i][1], NULL));
    g_autoptr(Json) recorded =
        json_parse("{\"same.c\": \"one\", \"edited.c\": \"one\", \"half.c\": \"one\"}", -1, NULL);
    g_autoptr(Json) unrecorded = json_parse("[\"killed\"]", -1, NULL);

    g_auto(GStrv) edits = attempt_capture_edits(root, recorded, unrecorded, "edits", NULL);
    g_autofree char *names = g_strjoinv(" ", edits);
    cr_assert_str_eq(names, "added.c edited.c");
    cr_assert(folder_has_file(root, "edits/public/fuzz/edited.c"));
}

#include "workspace/originals.h"

#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/publish.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <unistd.h>

static Folder *job;

static void make_job(void)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    job = folder_open(path, NULL);
}

static void remove_job(void)
{
    cr_assert(tree_empty(job, NULL));
    cr_assert_eq(rmdir(folder_path(job)), 0);
    folder_close(job);
}

TestSuite(originals, .init = make_job, .fini = remove_job);

/* Publishes paths and texts, given in turn. Returns the paths that were set aside, as one text. */
static char *publish(int step, const char *const *files)
{
    g_autofree char *path = attempt_path(step, "summary", 1);
    g_autoptr(Folder) own = folder_make(job, path, NULL);
    g_autoptr(Folder) public = folder_make(own, "public", NULL);
    for (; *files; files += 2)
        cr_assert(folder_write_text(public, files[0], files[1], NULL));
    g_autoptr(GPtrArray) set_aside = g_ptr_array_new_with_free_func(g_free);
    cr_assert(publish_stage(own, NULL) && publish_staged(own, job, set_aside, NULL));
    g_ptr_array_add(set_aside, NULL);
    return g_strjoinv(" ", (char **)set_aside->pdata);
}

static bool holds(const char *path, const char *text)
{
    g_autoptr(GString) found = folder_read(job, path, 100, NULL);
    return found && g_str_equal(found->str, text);
}

Test(originals, a_step_replaces_only_what_a_step_wrote)
{
    g_free(publish(1, STRINGS("a", "one", "in/b", "one")));
    cr_assert(folder_write_text(job, "in/b", "own", NULL));
    cr_assert(folder_write_text(job, "in/note", "own", NULL));
    cr_assert(folder_write_text(job, "c/note", "own", NULL));
    cr_assert(folder_write_text(job, "d", "own", NULL));

    g_autofree char *moved =
        publish(2, STRINGS("a", "two", "in/b", "two", "c", "two", "d/e", "two"));
    cr_expect_str_eq(moved, "set-aside/1/c set-aside/1/d set-aside/1/in/b");
    cr_expect(holds("a", "two") && holds("in/b", "two") && holds("c", "two"));
    cr_expect(holds("in/note", "own") && holds("set-aside/1/in/b", "own"));
    cr_expect(holds("set-aside/1/c/note", "own") && holds("set-aside/1/d", "own"));

    cr_assert(folder_write_text(job, "in/b", "again", NULL));
    g_autofree char *again = publish(3, STRINGS("in/b", "three"));
    cr_expect_str_eq(again, "set-aside/2/in/b");
}

Test(originals, an_edit_that_a_step_only_lays_out_anew_is_not_set_aside)
{
    cr_assert(folder_write_text(job, "same.json", "[{\"b\":1,\r\n\"a\":2}]", NULL));
    cr_assert(folder_write_text(job, "other.json", "[1]", NULL));
    g_autofree char *moved =
        publish(1, STRINGS("same.json", "[{\"a\": 2, \"b\": 1}]\n", "other.json", "[2]\n"));
    cr_expect_str_eq(moved, "set-aside/1/other.json");
    cr_expect(holds("same.json", "[{\"a\": 2, \"b\": 1}]\n"));
}

Test(originals, removing_leaves_what_the_user_added_or_changed)
{
    g_free(publish(1, STRINGS("b/same", "one", "b/edited", "one", "b/in/same", "one")));
    cr_assert(folder_write_text(job, "b/edited", "own", NULL));
    cr_assert(folder_write_text(job, "b/note", "own", NULL));
    /* A resume has a copy of this one, which does not make it Sherpa's. */
    cr_assert(folder_write_text(job, ATTEMPTS_STEPS "/001-edits-1/public/b/note", "own", NULL));

    g_autoptr(Originals) originals = originals_open(job);
    cr_assert(originals_remove(originals, "b", NULL));
    g_auto(GStrv) left = folder_list(job, "b", NULL);
    cr_expect(g_strv_equal((const char *const *)left, STRINGS("edited", "note")));
}

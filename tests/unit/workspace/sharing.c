#include "base/text.h"
#include "workspace/derived.h"
#include "workspace/tracked.h"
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

TestSuite(sharing, .init = make_job, .fini = remove_job);

Test(sharing, a_copy_with_no_record_is_shared_only_if_its_source_was_a_url)
{
    cr_assert(folder_write_text(job, "src/lib/a.c", "", NULL));
    g_autoptr(Sharing) fetched = tracked_review(job, "https://example.org/lib.git", "", NULL);
    cr_expect(sharing_has(fetched, "lib/a.c") && !derived_inputs(fetched));

    g_autofree char *gone = g_build_filename(folder_path(job), "gone", NULL);
    for (const char *const *source = STRINGS(gone, ""); *source; source++) {
        g_autoptr(Sharing) unknown = tracked_review(job, *source, "", NULL);
        cr_expect(!sharing_has(unknown, "lib/a.c") && derived_inputs(unknown), "%s", *source);
    }
}

Test(sharing, a_harness_is_traced_to_a_withheld_file_whose_name_is_not_utf8)
{
    static const char api[] = "{\"functions\": [{\"name\": \"draft\", \"file\": \"\\\\xE9.c\"}]}";
    cr_assert(folder_write_text(job, "src/\xE9.c", "", NULL) &&
              folder_write_text(job, "fuzz/api.json", api, NULL) &&
              folder_write_text(job, "fuzz/harness.c", "draft();", NULL));
    g_autoptr(Folder) source = folder_enter(job, "src", NULL);
    g_autoptr(Folder) fuzz = folder_enter(job, "fuzz", NULL);
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    cr_assert(sharing_withhold_rest(sharing, source, NULL));
    g_auto(GStrv) derived = derived_files(sharing, source, fuzz);
    cr_expect(g_strv_contains((const char *const *)derived, "harness.c"));
}

#include "base/fd.h"
#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/corpus.h"
#include "workspace/finds.h"
#include "workspace/originals.h"
#include "workspace/sweep.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>

#define STEP(name) ATTEMPTS_STEPS "/" name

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

TestSuite(upkeep, .init = make_job, .fini = remove_job);

static void put(const char *path, const char *text)
{
    cr_assert(folder_write_text(job, path, text, NULL));
}

static void publish(const char *step, const char *path, const char *text)
{
    g_autofree char *original = g_build_filename(step, "public", path, NULL);
    put(original, text);
    put(path, text);
}

/* `open` is a JSON array. */
static void sweep(const char *mentions, const char *open, int last_step, int oldest_reader)
{
    g_autoptr(Json) numbers = json_parse(open, -1, NULL);
    cr_assert(sweep_steps(job, &(Survey){mentions, numbers, NULL, last_step, oldest_reader}, NULL));
}

Test(upkeep, a_folder_outlasts_every_step_that_began_while_it_was_needed)
{
    put(STEP("001-build-1/build.log"), "");
    sweep(STEP("001-build-1"), "[2, 3]", 3, 2);
    put(STEP("003-build-1/build.log"), "");
    sweep(STEP("003-build-1"), "[2, 4]", 4, 2);
    sweep(STEP("003-build-1"), "[4, 5]", 5, 4);
    cr_assert(folder_has_folder(job, STEP("001-build-1")));
    sweep(STEP("003-build-1"), "[6]", 6, 6);
    cr_assert_not(folder_has_folder(job, STEP("001-build-1")));
    cr_assert(folder_has_folder(job, STEP("003-build-1")));
}

Test(upkeep, edits_open_steps_and_the_checks_of_a_waiting_repair_stay)
{
    put(STEP("001-edits-1/public/fuzz/a.c"), "");
    put(STEP("998-check-1/results.json"), "");
    put(STEP("999-check-1/results.json"), "");
    put(STEP("1000-fix_crash-1/" ATTEMPTS_LOOP), "{\"checked\":\"" STEP("999-check-1") "\"}");
    put(STEP("1001-fix_crash-1/" ATTEMPTS_LOOP), "{}");
    sweep(STEP("1000-fix_crash-1"), "[1001]", 1001, 0);
    g_auto(GStrv) names = folder_list(job, ATTEMPTS_STEPS, NULL);
    g_autofree char *left = g_strjoinv(" ", names);
    cr_assert_str_eq(left, "000-kept 001-edits-1 1000-fix_crash-1 1001-fix_crash-1 999-check-1");
}

Test(upkeep, what_a_removed_step_published_is_still_told_from_the_users_files)
{
    publish(STEP("001-triage-1"), "findings/a/input", "crash");
    publish(STEP("001-triage-1"), "findings/a/notes", "ours");
    publish(STEP("002-build-1"), "fuzz/out/same", "program");
    publish(STEP("002-build-1"), "fuzz/out/other", "old");
    publish(STEP("003-build-1"), "fuzz/out/same", "program");
    publish(STEP("003-build-1"), "fuzz/out/other", "new");
    put("findings/a/notes", "theirs");
    sweep(STEP("003-build-1"), "[]", 3, 0);

    cr_assert_not(folder_has_folder(job, STEP("001-triage-1")));
    cr_assert_not(folder_has_file(job, ATTEMPTS_KEPT "/public/fuzz/out/same"));
    cr_assert_not(folder_has_file(job, ATTEMPTS_KEPT "/public/fuzz/out/other"));
    g_autoptr(Originals) originals = originals_open(job);
    cr_assert_null(originals_find_foreign(originals, "fuzz"));
    g_autofree char *foreign = originals_find_foreign(originals, "findings");
    cr_assert_str_eq(foreign, "findings/a/notes");
}

Test(upkeep, a_history_or_a_proposal_stays_only_while_it_is_waited_for)
{
    put(STEP("001-synthesize-1/proposals/1"), "");
    put(STEP("002-synthesize-1/proposals/1"), "");
    put(STEP("003-trial-1/crashes/1/a.history"), "");
    put(STEP("003-trial-1/crashes/2/b.history"), "");
    sweep("{\"source\":\"" STEP("001-synthesize-1") "\",\"proposals\":\"" STEP(
              "002-synthesize-1") "\",\"artifact\":\"" STEP("003-trial-1/crashes/2/b") "\"}",
          "[]", 3, 0);
    cr_assert(folder_has_folder(job, STEP("001-synthesize-1")));
    cr_assert_not(folder_has_folder(job, STEP("001-synthesize-1/proposals")));
    cr_assert(folder_has_file(job, STEP("002-synthesize-1/proposals/1")));
    cr_assert_not(folder_has_file(job, STEP("003-trial-1/crashes/1/a.history")));
    cr_assert(folder_has_file(job, STEP("003-trial-1/crashes/2/b.history")));
}

/* Adds the numbers from `first` on as inputs. With an author they are finds. */
static void add_inputs(const char *author, int first, int count)
{
    g_autoptr(Folder) corpus = corpus_open(job, "f", NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int number = first; number < first + count; number++) {
        g_autofree char *name = corpus_name(&number, sizeof number);
        cr_assert(corpus_add(corpus, &number, sizeof number, NULL));
        g_string_append_printf(names, "%s\n", name);
    }
    cr_assert(!author || finds_record(job, "f", author, names->str, NULL));
}

static int count_inputs(void)
{
    g_autoptr(Folder) corpus = corpus_open(job, "f", NULL);
    return corpus_size(corpus).files;
}

Test(upkeep, one_review_at_a_time_removes_only_finds_and_waits_for_readers)
{
    add_inputs(NULL, 0, 5);
    add_inputs("first", 100, 200);
    cr_assert_null(review_open(job, "f", 60));
    add_inputs("second", 300, 200);
    Review *review = review_open(job, "f", 60);
    cr_assert_not_null(review);
    cr_assert_null(review_open(job, "f", 60));

    g_auto(GStrv) all = folder_list(job, "fuzz/corpus/f", NULL);
    add_inputs("meanwhile", 1000, 300);
    int reader = finds_hold(job);
    cr_assert(review_settle(review, all, 60, NULL));
    review_close(review);
    cr_assert_null(review_open(job, "f", 60));
    cr_assert_eq(count_inputs(), 705);

    fd_close(&reader);
    cr_assert_null(review_open(job, "f", 59));
    g_autoptr(Review) next = review_open(job, "f", 60);
    cr_assert_not_null(next);
    cr_assert_eq(count_inputs(), 305);
}

#include "sherpa/export/selection.h"

#include "base/text.h"
#include "recipe/recipe.h"
#include "workspace/derived.h"
#include "workspace/tracked.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
/* How the recipe names a file of the source. */
#define IN_SOURCE "../src/"
/* The strings of a generated Java harness that were mined from the source's tests. */
#define JAVA_PHRASES "(?<=\\n    phrases\\()(?:\\n +\".*\",?)+(?=\\);\\n)"

static bool stays_behind(const Selection *selection, const char *path)
{
    if (!g_str_has_prefix(path, IN_SOURCE))
        return g_strv_contains((const char *const *)selection->derived, path);
    return selection->sharing->basis != SHARING_UNKNOWN &&
           !sharing_has_spelled(selection->sharing, path + strlen(IN_SOURCE));
}

static void prune(Selection *selection, Json *recipe)
{
    Json *kept = json_array();
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        if (stays_behind(selection, json_get_text(fuzzer, "dictionary")))
            json_remove(fuzzer, "dictionary");
        if (stays_behind(selection, json_get_text(fuzzer, "source")))
            json_append(selection->dropped, json_copy(json_get(fuzzer, "name")));
        else
            json_append(kept, json_copy(fuzzer));
    }
    json_set(recipe, "fuzzers", kept);
}

Selection *selection_make(const Folder *job, const Json *summary, Json *recipe, GError **error)
{
    const char *commit = json_get_text(summary, "commit");
    g_autoptr(Folder) fuzz = folder_enter(job, "fuzz", error);
    g_autoptr(Sharing) sharing =
        fuzz ? tracked_review(job, json_get_text(summary, "repo_url"), commit, error) : NULL;
    if (!sharing)
        return NULL;
    /* Without the withheld code, no harness could be cleared of it. */
    bool needs_source = sharing->basis != SHARING_UNKNOWN && derived_inputs(sharing);
    g_autoptr(Folder) source = needs_source ? folder_enter(job, "src", error) : NULL;
    if (needs_source && !source)
        return NULL;

    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){NULL, derived_files(sharing, source, fuzz), json_array(), *commit};
    selection->sharing = g_steal_pointer(&sharing);
    prune(selection, recipe);
    if (json_first(recipe_fuzzers(recipe)))
        return g_steal_pointer(&selection);
    g_autofree char *names = sharing_name_withheld(selection->sharing);
    fail(error, FAULT_INVALID,
         "every fuzzer uses code that Git does not track, among these files: %s. `git add` those "
         "that may be published and export again, or move them away and run a new job.",
         names);
    return NULL;
}

void selection_free(Selection *selection)
{
    sharing_free(selection->sharing);
    g_strfreev(selection->derived);
    json_free(selection->dropped);
    g_free(selection);
}

bool selection_has_seeds(const Selection *selection)
{
    return !derived_inputs(selection->sharing);
}

static bool copy_without_phrases(const Folder *job, const char *path, const Folder *into,
                                 const char *name, GError **error)
{
    g_autoptr(GString) text = folder_read(job, path, MAX_SOURCE_BYTES, error);
    g_autoptr(GRegex) phrases = g_regex_new(JAVA_PHRASES, G_REGEX_RAW, 0, NULL);
    g_autofree char *rest =
        text ? g_regex_replace_literal(phrases, text->str, -1, 0, "", 0, error) : NULL;
    return rest && folder_write_text(into, name, rest, error);
}

typedef struct {
    const Sharing *sharing; /* NULL takes all but dot files */
    const Folder *from;
    const Folder *to;
} Copy;

static TreeAction copy_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                             void *context, GError **error)
{
    const Copy *copy = context;
    if (copy->sharing ? !sharing_has(copy->sharing, path) : sharing_is_hidden(path))
        return TREE_SKIP;
    return tree_copy_entry(copy->from, path, copy->to, path, error) ? TREE_CONTINUE : TREE_FAIL;
}

static bool copy_folder(const Sharing *sharing, const Folder *job, const char *path,
                        const Folder *into, const char *name, GError **error)
{
    g_autoptr(Folder) from = folder_enter(job, path, error);
    g_autoptr(Folder) to = from ? folder_make(into, name, error) : NULL;
    return to && tree_walk(from, copy_entry, &(Copy){sharing, from, to}, error);
}

bool selection_copy_harness(const Selection *selection, const Folder *job, const char *name,
                            const Folder *into, GError **error)
{
    g_autofree char *path = g_build_filename("fuzz", name, NULL);
    if (stays_behind(selection, name))
        return true;
    if (folder_has_folder(job, path))
        return copy_folder(NULL, job, path, into, name, error);
    if (selection->sharing->basis != SHARING_RECORDED && !selection_has_seeds(selection) &&
        g_str_has_suffix(name, ".java"))
        return copy_without_phrases(job, path, into, name, error);
    return tree_copy(job, path, into, name, error);
}

bool selection_copy_source(const Selection *selection, const Folder *job, const Folder *into,
                           const char *name, GError **error)
{
    return copy_folder(selection->sharing, job, "src", into, name, error);
}

static void print_item(const char *text)
{
    g_autofree char *shown = text_printable(text, -1, G_MAXINT);
    printf("  %s\n", g_strdelimit(shown, "\n", ' '));
}

static TreeAction print_written(const char *path, const struct stat *status,
                                void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    if (S_ISDIR(status->st_mode) && g_str_equal(path, "fuzz/sherpa_build")) {
        g_autofree char *folder = g_strconcat(path, "/", NULL);
        print_item(folder);
        return TREE_SKIP;
    }
    if (!S_ISDIR(status->st_mode))
        print_item(path);
    return TREE_CONTINUE;
}

static void report_withheld(const Selection *selection)
{
    const Sharing *sharing = selection->sharing;
    puts(selection->has_commit ? "Held back, since Git does not track them:"
                               : "Held back, as dot files or files that Git does not track:");
    for (guint i = 0; i < sharing->withheld->len; i++)
        print_item(sharing->withheld->pdata[i]);
    if (!selection_has_seeds(selection))
        puts("So are the seeds and the generated dictionary, which may hold parts of them.");
    if (json_first(selection->dropped))
        puts("So are the fuzzers that use them:");
    json_each (name, selection->dropped)
        print_item(json_text(name));
    puts("To export a file, `git add` it as it was when the job ran, and export again.");
}

void selection_report(const Selection *selection, const Folder *written)
{
    if (!selection->has_commit) {
        puts("The source has no Git commit, and seeds may come from any of its files. Check what "
             "was written:");
        bool listed G_GNUC_UNUSED = tree_walk(written, print_written, NULL, NULL);
    }
    if (selection->sharing->basis == SHARING_UNKNOWN)
        puts("Held back: the source, the seeds and the generated dictionary. The job has no record "
             "of what Git tracked, and its checkout cannot be asked. To export them, put the "
             "checkout back where it was, or run a new job.");
    else if (selection->sharing->withheld->len)
        report_withheld(selection);
}

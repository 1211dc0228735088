/* A finding's fix.patch and fix_summary.md. They name checks, and never call it correct. */
#include "base/filename.h"
#include "fixer/patch/case.h"

#include "agent/diff.h"
#include "base/markdown.h"
#include "base/text.h"

#include <string.h>

static bool publish(const Case *subject, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(json_get_text(subject->finding, "dir"), name, NULL);
    return folder_write(subject->consult->step->public, path, text->str, text->len, 0644, error);
}

static GString *begin_page(const Case *subject, const char *title)
{
    GString *page = g_string_new(NULL);
    g_string_append_printf(page, "# %s `%s`\n\n", title, json_get_text(subject->finding, "id"));
    return page;
}

static bool end_page(const Case *subject, GString *page, const Json *refused, GError **error)
{
    if (json_first(refused))
        g_string_append(page, "\n## Refused\n\n");
    json_each (sentence, refused) {
        g_string_append(page, "- ");
        markdown_text(page, json_text(sentence));
        g_string_append_c(page, '\n');
    }
    return publish(subject, "fix_summary.md", page, error);
}

bool case_give_up(const Case *subject, const char *why, const Json *refused, Outcome *outcome,
                  GError **error)
{
    g_autoptr(GString) page = begin_page(subject, "No patch for");
    g_string_append(page, "There is none, because ");
    markdown_text(page, why);
    g_string_append(page, g_str_has_suffix(why, ".") ? "\n" : ".\n");
    return end_page(subject, page, refused, error) &&
           outcome_set(outcome, OUTCOME_OK, "no patch for %s: %s",
                       json_get_text(subject->finding, "id"), why);
}

/* Against the checkout. Where the edits do not fit without the earlier ones, it has those too. */
static GString *write_patch(const Desk *desk, Json *files, GError **error)
{
    Desk checkout = {{desk->roots[0], desk->roots[1]}};
    Desk alone = {{desk->roots[0], desk->roots[1]}, .edits = desk->edits};
    g_autoptr(GString) patch = g_string_new(NULL);
    g_autoptr(Json) paths = desk_touched(desk->edits);
    json_each (item, paths) {
        const char *path = json_text(item);
        g_autoptr(GString) before = desk_read(&checkout, path, error);
        g_autoptr(GString) after = before ? desk_read(&alone, path, NULL) : NULL;
        if (!before || (!after && !(after = desk_read(desk, path, error))))
            return NULL;
        if (g_string_equal(before, after))
            continue;
        path += g_str_has_prefix(path, "src/") ? strlen("src/") : 0;
        g_autofree char *name = filename_bytes(path);
        diff_append(patch, name, before, after);
        json_append(files, json_string(path));
    }
    return g_steal_pointer(&patch);
}

static void add_checks(GString *page, const Consult *consult, Json *rows)
{
    g_string_append(page, "| Check | Result | Passes when |\n| --- | --- | --- |\n");
    json_each (check, consult->host.checks) {
        const char *name = json_get_text(check, "name");
        const char *result = json_get_text(json_get(consult->saved, "results"), name);
        g_string_append_printf(page, "| `%s` | %s | %s |\n", name, result,
                               json_get_text(check, "about"));
        Json *row = json_append(rows, json_object());
        json_set_text(row, "name", name);
        json_set_text(row, "result", result);
    }
}

/* The job's patches so far, which are built in the folder of the latest check. */
static Json *with_this_patch(const Case *subject, const Desk *desk)
{
    Json *patched = state_patched(subject->consult->step->state);
    json_set_text(patched, "folder", json_get_text(subject->consult->saved, "checked"));
    if (subject->harness)
        return patched;
    json_append(json_ensure_array(patched, "findings"),
                json_copy(json_get(subject->finding, "id")));
    json_each (edit, desk->edits)
        json_append(json_ensure_array(patched, "edits"), json_copy(edit));
    return patched;
}

static GString *write_page(const Case *subject, const GString *diff, Json *patch)
{
    const Consult *consult = subject->consult;
    GString *page =
        begin_page(subject, subject->harness ? "A repaired harness for" : "A patch for");
    g_string_append_printf(page, "A %s wrote it. ", json_get_text(patch, "source"));
    markdown_text(page, json_get_text(consult_loop(consult), "summary"));
    g_string_append(page, "\n\n");
    g_autofree char *shown = text_decode(diff->str);
    markdown_block(page, shown);
    add_checks(page, consult, json_ensure_array(patch, "checks"));
    json_each (id, consult->step->state->patched.findings)
        g_string_append_printf(page, "\nThe checks ran with the patch for `%s` in place too.\n",
                               json_text(id));
    if (!subject->harness)
        g_string_append(page,
                        "\nThese checks do not show that the patch is correct. Review it, then "
                        "run `git apply fix.patch` at the repository's root.\n");
    return page;
}

bool case_deliver(const Case *subject, const char *source, const Json *refused, Outcome *outcome,
                  GError **error)
{
    const Consult *consult = subject->consult;
    Desk desk = loop_desk(&consult->host, consult_loop(consult));
    g_autofree char *path =
        g_build_filename(json_get_text(subject->finding, "dir"), "fix.patch", NULL);
    g_autoptr(Json) patch = json_object();
    json_set_text(patch, "path", path);
    json_set_text(patch, "source", source);
    g_autoptr(GString) diff = write_patch(&desk, json_ensure_array(patch, "files"), error);
    if (!diff)
        return false;
    json_set_number(patch, "bytes", (double)diff->len);
    g_autoptr(GString) page = write_page(subject, diff, patch);
    if (!end_page(subject, page, refused, error) ||
        !(subject->harness
              ? desk_export(&desk, json_get(patch, "files"), consult->step->public, error)
              : publish(subject, "fix.patch", diff, error)))
        return false;

    json_set(outcome->facts, "patched", with_this_patch(subject, &desk));
    if (subject->harness)
        return outcome_set(outcome, OUTCOME_OK, "repaired %s", subject->harness);
    json_set(outcome->facts, "patch", g_steal_pointer(&patch));
    return outcome_set(outcome, OUTCOME_OK, "a %s's patch passed the checks, see %s", source, path);
}

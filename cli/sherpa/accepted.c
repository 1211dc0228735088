#include "sherpa/accepted.h"

#include "request/fields.h"
#include "suppression/suppression.h"
#include "workflow/baseline.h"
#include "workspace/folder.h"

#include <stdlib.h>

/* The user chose the path, so links in it are followed. */
static GString *read_file(const char *path, size_t limit, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real) {
        fail_errno(error, "cannot open it");
        return NULL;
    }
    g_autofree char *parent = g_path_get_dirname(real);
    g_autofree char *name = g_path_get_basename(real);
    g_autoptr(Folder) folder = folder_open(parent, error);
    return folder ? folder_read(folder, name, limit, error) : NULL;
}

static bool add_bugs(const Json *summary, Json *known, GError **error)
{
    if (!json_is_array(json_get(summary, "findings")))
        return fail(error, FAULT_INVALID, "it has no findings; give an earlier run_summary.json");
    json_each (finding, json_get(summary, "findings"))
        baseline_add(known, finding);
    return json_length(known) <= FIELD_MAX_ITEMS ||
           fail(error, FAULT_INVALID, "its bugs have more than %d fingerprints; suppress some",
                FIELD_MAX_ITEMS);
}

static bool read_baseline(const char *path, Json *known, GError **error)
{
    g_autofree char *file = g_build_filename(
        path, g_file_test(path, G_FILE_TEST_IS_DIR) ? "run_summary.json" : NULL, NULL);
    g_autoptr(GString) text = read_file(file, FOLDER_MAX_JSON_BYTES, error);
    g_autoptr(Json) document = text ? json_parse(text->str, (gssize)text->len, error) : NULL;
    if (!json_is_array(document))
        return document && add_bugs(document, known, error);
    /* That is what --json prints for several sources. */
    json_each (summary, document) {
        if (!add_bugs(summary, known, error))
            return false;
    }
    return true;
}

Json *accepted_suppressions(const char *path, Json *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = read_file(path, SUPPRESSIONS_MAX_BYTES, &error);
    if (text)
        return suppressions_scan(text->str, text->len, problems);
    json_append(problems, json_string(error->message));
    return json_array();
}

static bool read_suppressions(const char *path, Json *job, GError **error)
{
    g_autoptr(Json) problems = json_array();
    json_set(job, "suppressions", accepted_suppressions(path, problems));
    return !json_first(problems) ||
           fail(error, FAULT_INVALID, "%s", json_text(json_first(problems)));
}

bool accepted_read(const char *baseline, const char *suppressions, Json *job, GError **error)
{
    if (baseline && !read_baseline(baseline, json_ensure_array(job, "baseline"), error)) {
        g_prefix_error(error, "--baseline %s: ", baseline);
        return false;
    }
    if (suppressions && !read_suppressions(suppressions, job, error)) {
        g_prefix_error(error, "--suppressions %s: ", suppressions);
        return false;
    }
    return true;
}

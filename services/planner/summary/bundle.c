#include "planner/summary/bundle.h"

#include "base/text.h"
#include "planner/summary/findings.h"
#include "workflow/variant.h"
#include "workspace/originals.h"
#include "workspace/tree.h"

static const char *const root_files[] = {"crash_info.md", "crash_analysis.md", "reproduce.py",
                                         NULL};
/* A finding may lack these. */
static const char *const patch_files[] = {"fix.patch", "fix_summary.md", NULL};
static const char *const programs[] = {"repro.c", "repro.cc", "Repro.java", NULL};

static bool remove_all(const Originals *originals, const char *const *names, GError **error)
{
    for (; *names; names++) {
        if (!originals_remove(originals, *names, error))
            return false;
    }
    return true;
}

bool bundle_remove_earlier(const Step *step, GError **error)
{
    g_autoptr(Originals) originals = originals_open(step->job);
    return remove_all(originals, root_files, error) && remove_all(originals, patch_files, error) &&
           remove_all(originals, programs, error) &&
           remove_all(originals, findings_bundles(), error);
}

static bool copy_all(const Step *step, const Json *finding, const char *const *names, bool optional,
                     GError **error)
{
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(json_get_text(finding, "dir"), *names, NULL);
        if ((!optional || folder_has_file(step->job, path)) &&
            !tree_copy(step->job, path, step->public, *names, error))
            return false;
    }
    return true;
}

bool bundle_copy_to_root(const Step *step, const Json *finding, GError **error)
{
    return copy_all(step, finding, STRINGS(finding_program_name(finding)), false, error) &&
           copy_all(step, finding, root_files, false, error) &&
           copy_all(step, finding, patch_files, true, error);
}

/* Leaves out the other fuzzers, and keeps what lies beside them, such as shared libraries. */
static bool copy_fuzzer(const Step *step, const char *fuzzer, const Folder *fuzz, GError **error)
{
    const Json *fuzzers = json_get(step_facts(step, NODE_BUILD), "fuzzers");
    g_autoptr(Folder) out = step_recorded(step, NODE_BUILD, "public/fuzz/out", error);
    g_auto(GStrv) names = out ? folder_list(out, ".", error) : NULL;
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename("out", *name, NULL);
        bool wanted = g_str_equal(*name, fuzzer) || !json_has_text(fuzzers, *name);
        if (wanted && !tree_copy(out, *name, fuzz, path, error))
            return false;
    }
    return names != NULL;
}

/* The program that shows the finding, if the detectors have built it. */
static bool copy_detector(const Step *step, const Json *finding, const Folder *fuzz, GError **error)
{
    const char *variant = json_get_text(finding, "variant");
    g_autofree char *name =
        g_strconcat(json_get_text(finding, "fuzzer"), *variant ? VARIANT_WITH : "", variant, NULL);
    g_autofree char *path = g_build_filename("out", name, NULL);
    g_autoptr(Folder) built = step_detection(step, STEP_DETECTORS_OUT);
    return !built || !folder_has_file(built, name) || tree_copy(built, name, fuzz, path, error);
}

static bool fill(const Step *step, const Json *finding, const char *bundle, GError **error)
{
    g_autofree char *fuzz_path = g_build_filename(bundle, "fuzz", NULL);
    g_autoptr(Folder) fuzz = folder_make(step->public, fuzz_path, error);
    return fuzz &&
           tree_copy(step->job, json_get_text(finding, "dir"), step->public, bundle, error) &&
           step_gather_sources(step, fuzz, error) &&
           copy_fuzzer(step, json_get_text(finding, "fuzzer"), fuzz, error) &&
           copy_detector(step, finding, fuzz, error);
}

bool bundle_write(const Step *step, const Json *finding, GError **error)
{
    const char *bundle = finding_bundle(finding);
    if (fill(step, finding, bundle, error))
        return true;
    /* Half a bundle is of no use, and on a full disk the reports need its space. */
    if (!tree_remove(step->public, bundle, NULL))
        g_prefix_error(error, "%s is incomplete: ", bundle);
    return false;
}

/* The init node: brings the source into src/, and finds out whether there is anything to fuzz. */
#include "builder/init/base.h"
#include "builder/init/imports.h"
#include "builder/init/language.h"
#include "builder/init/oss_fuzz.h"
#include "builder/nodes.h"
#include "checkout/obtain.h"
#include "preferences/preferences.h"
#include "preferences/proofread.h"
#include "preferences/unmatched.h"
#include "sandbox/image.h"

/* Git runs in the image of this one, since the source's own is not known until it is here. */
#define FETCHING_LANGUAGE LANGUAGE_NATIVE

static bool record_sharing(const Step *step, Sharing *sharing, const Folder *checkout,
                           const char *commit, GError **error)
{
    if (!sharing_withhold_rest(sharing, checkout, error))
        return false;
    g_autofree char *names = sharing_name_withheld(sharing);
    if (*names)
        step_log(step, *commit ? LEVEL_WARN : LEVEL_INFO, CATEGORY_JOB,
                 "Git does not track %s. The build may use such a file, but it gives no seed and "
                 "reaches no model or export. To share it, `git add` it; for seeds, give --corpus",
                 names);
    return sharing_save(sharing, step->public, error);
}

static const char *find_language(const JobSpec *spec, const Folder *checkout, GError **error)
{
    const char *subdir = spec->subdir;
    if (!*subdir)
        return language_detect(checkout, spec->source, error);

    g_autoptr(Folder) root = folder_enter(checkout, subdir, NULL);
    if (!root) {
        fail(error, FAULT_SOURCE,
             "%s has no folder \"%s\"; give --subdir a path from the repository's root that "
             "passes through no link",
             spec->source, subdir);
        return NULL;
    }
    g_autofree char *name = g_strdup_printf("%s in %s", subdir, spec->source);
    return language_detect(root, name, error);
}

static bool take_preferences(const Step *step, const Folder *checkout, Json *facts, GError **error)
{
    const char *name = NULL;
    Json *preferences = NULL;
    if (!preferences_read(checkout, &name, &preferences, error))
        return false;
    if (preferences) {
        json_set(facts, "preferences", preferences);
        step_log(step, LEVEL_INFO, CATEGORY_JOB, "following %s, wherever the request is silent",
                 name);
    }

    g_autoptr(Lexicon) lexicon = lexicon_new(checkout);
    g_autoptr(Json) unmatched = json_array();
    proofread_paths(lexicon, preferences, unmatched);
    if (json_first(step->spec.suppressions))
        proofread_suppressions(lexicon, "suppressions", step->spec.suppressions, unmatched);
    else
        proofread_suppressions(lexicon, PREFERENCES_SUPPRESSIONS,
                               json_get(preferences, "suppressions"), unmatched);
    json_free(proofread_own_suppressions(lexicon, checkout, unmatched));
    unmatched_report(step, unmatched, facts);
    return true;
}

static bool take_in(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Origin) origin = origin_parse(step->spec.source, error);
    g_autoptr(Folder) checkout = origin ? folder_make(step->public, "src", error) : NULL;
    g_autofree char *commit = NULL;
    g_autoptr(Sharing) sharing = sharing_new(SHARING_RECORDED);
    if (!checkout || !image_make_ready(step, FETCHING_LANGUAGE, error) ||
        !obtain_source(step, origin, checkout, sharing, &commit, error) ||
        !record_sharing(step, sharing, checkout, commit, error))
        return false;
    json_set_text(outcome->facts, "commit", commit);

    if (!take_preferences(step, checkout, outcome->facts, error) ||
        !base_fetch(step, origin, checkout, commit, outcome->facts, error))
        return false;
    JobSpec spec = step->spec;
    spec_complete(&spec, json_get(outcome->facts, "preferences"));
    const char *language = find_language(&spec, checkout, error);
    if (!language)
        return false;
    json_set_text(outcome->facts, "language", language);
    Language needed = language_named(language);
    return (needed == FETCHING_LANGUAGE || image_make_ready(step, needed, error)) &&
           oss_fuzz_import(step, origin, error) && imports_take_given(step, error) &&
           outcome_set(outcome, OUTCOME_OK, "repo_root=%s", folder_path(step->job));
}

bool init_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (take_in(step, outcome, &cause))
        return true;
    /* The source is this node's only input. */
    if (fault_is(cause, FAULT_INVALID))
        return fail(error, FAULT_SOURCE, "%s", cause->message);
    return fail_with(error, &cause);
}

/* The commit is found by bisection, which builds the library at each commit that it tries. */
#include "runner/triage/provenance.h"

#include "base/clock.h"
#include "base/text.h"
#include "runner/triage/elsewhere.h"
#include "sandbox/for_step.h"
#include "workspace/tree.h"

#include <math.h>

#define SCRATCH "tmp/revision"
#define MAX_SEARCH_SEC 300.0
/* Of the step's time. Other crashes may wait for their verdict. */
#define SEARCH_SHARE 0.5
#define MAX_SUBJECT_CHARACTERS 100

extern const char embedded_revisions_sh[];

typedef struct {
    const Step *step;
    const Crash *crash;
    const char *program;
    const char *base;
    double deadline;
    Folder *source, *fuzz, *work, *history, *head;
    bool is_filled; /* `source` and `work` are copies of the base's */
    Sandbox *sandbox;
    SandboxResult last;
} Search;

static void search_clear(Search *search)
{
    sandbox_close(search->sandbox);
    sandbox_result_clear(&search->last);
    Folder *all[] = {search->source, search->fuzz, search->work, search->history, search->head};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        folder_close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

void provenance_clear(Provenance *provenance)
{
    g_clear_pointer(&provenance->commit, g_free);
    g_clear_pointer(&provenance->sentence, g_free);
}

static bool open_search(Search *search)
{
    const Step *step = search->step;
    if (!(search->source = folder_make(step->own, SCRATCH "/" REVISION_SOURCE, NULL)) ||
        !(search->work = folder_make(step->own, SCRATCH "/" RECIPE_STEP_WORK, NULL)) ||
        !(search->fuzz = folder_make(step->own, SCRATCH "/fuzz", NULL)) ||
        !(search->history = step_base_folder(step, REVISION_HISTORY, NULL)) ||
        !(search->head = step_recorded(step, NODE_INIT, REVISION_SOURCE, NULL)))
        return false;
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){search->source, RECIPE_SOURCE_MOUNT, .writable = true};
    spec.mounts[1] = (SandboxMount){search->work, RECIPE_WORK_MOUNT, .writable = true};
    spec.mounts[2] = (SandboxMount){search->fuzz, RECIPE_FUZZ_MOUNT};
    spec.mounts[3] = (SandboxMount){search->history, "/work/history"};
    spec.mounts[4] = (SandboxMount){search->head, "/work/head"};
    return (search->sandbox = sandbox_open(&spec, NULL));
}

/* Whether revisions.sh has done the task in time. */
static bool run_task(Search *search, const char *task, const char *one, const char *other)
{
    SandboxCommand command = {STRINGS("sh", "-c", embedded_revisions_sh, "sh", task, one, other),
                              .timeout_sec = search->deadline - clock_monotonic()};
    return command.timeout_sec > 0 && sandbox_run(search->sandbox, &command, &search->last, NULL) &&
           search->last.end == SANDBOX_EXITED && search->last.status == 0;
}

/* The base's folders have the submodules and the packages. */
static bool fill_scratch(Search *search)
{
    const Step *step = search->step;
    g_autoptr(Folder) base = step_base_folder(step, REVISION_SOURCE, NULL);
    g_autofree char *work = g_build_filename(step->state->base_folder, RECIPE_STEP_WORK, NULL);
    return search->is_filled = base && tree_copy(base, ".", search->source, ".", NULL) &&
                               tree_copy(step->job, work, search->work, ".", NULL) &&
                               step_gather_sources(step, search->fuzz, NULL) &&
                               recipe_write_script(search->fuzz, step_language(step), NULL);
}

static Elsewhere try_commit(Search *search, const char *commit)
{
    g_autofree char *folder = g_build_filename(search->step->own_path, SCRATCH, NULL);
    g_auto(StepAt) at = {0};
    step_at(&at, search->step, folder, folder);
    Elsewhere result = ELSEWHERE_IS_UNTRIED;
    bool is_tried = (search->is_filled || fill_scratch(search)) &&
                    run_task(search, "build", search->base, commit) &&
                    elsewhere_try(&at, search->crash, search->program, &result, NULL);
    return is_tried ? result : ELSEWHERE_IS_UNTRIED;
}

/* Moves `bad` back through the history. True if it has reached the first commit that crashes. */
static bool bisect(Search *search, GString *bad)
{
    g_autoptr(GString) good = g_string_new(search->base);
    while (run_task(search, "halve", bad->str, good->str)) {
        g_autofree char *commit = text_capture(search->last.output->str, "^([0-9a-f]{40,64})$");
        if (!commit || g_str_equal(commit, bad->str))
            return commit != NULL;
        Elsewhere result = try_commit(search, commit);
        if (result == ELSEWHERE_IS_UNTRIED)
            break;
        if (result == ELSEWHERE_CRASHES)
            g_string_assign(bad, commit);
        else
            g_string_append_printf(good, " %s", commit);
    }
    return false;
}

static char *name_commit(Search *search, const char *tip, Provenance *provenance)
{
    Elsewhere committed = g_str_equal(tip, search->base)         ? ELSEWHERE_IS_ABSENT
                          : run_task(search, "is-at", tip, NULL) ? ELSEWHERE_CRASHES
                                                                 : try_commit(search, tip);
    if (committed == ELSEWHERE_IS_ABSENT)
        return g_strdup("Work that is not committed yet brought it.");
    if (committed == ELSEWHERE_IS_UNTRIED)
        return NULL;
    g_autoptr(GString) bad = g_string_new(tip);
    if (!bisect(search, bad))
        return g_strdup_printf("A commit after %.12s and up to %.12s brought it.", search->base,
                               bad->str);
    provenance->commit = g_strdup(bad->str);
    const char *said = run_task(search, "subject", bad->str, NULL) ? search->last.output->str : "";
    g_autofree char *subject = text_printable(said, -1, MAX_SUBJECT_CHARACTERS);
    return g_strdup_printf("The commit %.12s (%s) brought it.", bad->str,
                           g_strstrip(g_strdelimit(subject, "\n", ' ')));
}

bool provenance_find(const Step *step, const Crash *crash, const char *program,
                     Provenance *provenance, GError **error)
{
    const char *base = state_base(step->state);
    g_auto(StepAt) at = {0};
    step_at(&at, step, NULL, step->state->base_folder);
    Elsewhere result = ELSEWHERE_IS_UNTRIED;
    if (!elsewhere_try(&at, crash, program, &result, error))
        return false;
    provenance->is_introduced = result != ELSEWHERE_CRASHES;
    if (result != ELSEWHERE_IS_ABSENT) {
        provenance->sentence = g_strdup_printf(
            result == ELSEWHERE_CRASHES
                ? "The base, %.12s, crashes in the same way."
                : "Its harness does not build at the base, %.12s, so it counts as the change's.",
            base);
        return true;
    }

    double seconds = fmin(stop_seconds_left(step->stop) * SEARCH_SHARE, MAX_SEARCH_SEC);
    g_auto(Search) search = {step, crash, program, base, clock_monotonic() + seconds};
    const char *tip = json_get_text(step_facts(step, NODE_INIT), "commit");
    provenance->sentence = open_search(&search) ? name_commit(&search, tip, provenance) : NULL;
    if (!provenance->sentence)
        provenance->sentence = g_strdup_printf("The change since %.12s brought it.", base);
    return true;
}

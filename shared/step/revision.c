#include "step/revision.h"

void step_at(StepAt *at, const Step *step, const char *source, const char *library)
{
    const char *fetched = step->state->latest[NODE_INIT].folder;
    at->source = source ? g_strdup(source) : g_build_filename(fetched, REVISION_BASE, NULL);
    at->state = *step->state;
    at->state.latest[NODE_INIT].folder = at->source;
    at->state.latest[NODE_PREPARE].folder = library;
    at->step = *step;
    at->step.state = &at->state;
}

void step_at_clear(StepAt *at)
{
    g_clear_pointer(&at->source, g_free);
}

Folder *step_base_folder(const Step *step, const char *part, GError **error)
{
    g_autofree char *path = g_build_filename(REVISION_BASE, part, NULL);
    return step_recorded(step, NODE_INIT, path, error);
}

#include "checkout/obtain.h"

#include "checkout/fetch.h"
#include "checkout/local.h"
#include "checkout/worktree.h"

static bool fetch(const Step *step, Origin *origin, const Folder *into, Sharing *sharing,
                  char **commit, GError **error)
{
    return fetch_repository(step, origin, (Revision){step->spec.ref}, into, commit, error) &&
           sharing_add_tree(sharing, into, error);
}

bool obtain_source(const Step *step, Origin *origin, const Folder *into, Sharing *sharing,
                   char **commit, GError **error)
{
    if (!origin->is_local)
        return fetch(step, origin, into, sharing, commit, error);

    if (!origin_admit(origin, step->config->allow_local, step->config->allowed_hosts, error))
        return false;
    g_autoptr(Folder) folder = local_open(origin, error);
    if (!folder)
        return false;
    if (origin->kind == ORIGIN_FOLDER && !*step->spec.ref && !local_is_bare(folder))
        return worktree_copy(step, folder, into, sharing, commit, error);
    return fetch(step, origin, into, sharing, commit, error);
}

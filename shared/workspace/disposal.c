#include "workspace/disposal.h"

#include "workspace/attempts.h"
#include "workspace/corpus.h"
#include "workspace/originals.h"
#include "workspace/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CORPORA "fuzz/corpus"

static bool remove_if_empty(const Folder *folder, const char *path, GError **error)
{
    return !folder_has_folder(folder, path) ||
           unlinkat(folder_fd(folder), path, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY ||
           fail_errno(error, "cannot remove %s/%s", folder_path(folder), path);
}

/* An input has no original, but its name shows that it is Sherpa's. So does that of a draft. */
static bool is_input(const Folder *job, const char *path, const char *name)
{
    if (g_regex_match_simple("^\\.draft-[0-9a-f]{32}\\z", name, G_REGEX_RAW, 0))
        return folder_has_file(job, path);
    g_autoptr(GString) input = folder_read(job, path, FOLDER_MAX_JSON_BYTES, NULL);
    g_autofree char *hash = input ? corpus_name(input->str, input->len) : NULL;
    return g_strcmp0(hash, name) == 0;
}

static bool remove_corpus(const Folder *job, const char *corpus, GError **error)
{
    g_auto(GStrv) names = folder_list(job, corpus, NULL);
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename(corpus, *name, NULL);
        if (is_input(job, path, *name) && !tree_remove(job, path, error))
            return false;
    }
    g_autofree char *marks = g_build_filename(corpus, CORPUS_SUPERSEDED, NULL);
    return (!folder_has_folder(job, marks) || tree_remove(job, marks, error)) &&
           remove_if_empty(job, corpus, error);
}

static bool remove_corpora(const Folder *job, GError **error)
{
    g_auto(GStrv) fuzzers = folder_list(job, CORPORA, NULL);
    for (char **fuzzer = fuzzers; fuzzers && *fuzzer; fuzzer++) {
        g_autofree char *corpus = g_build_filename(CORPORA, *fuzzer, NULL);
        if (!remove_corpus(job, corpus, error))
            return false;
    }
    return remove_if_empty(job, CORPORA, error) && remove_if_empty(job, "fuzz", error);
}

static bool remove_copies(const Folder *job, GError **error)
{
    g_autoptr(Originals) originals = originals_open(job);
    g_auto(GStrv) names = folder_list(job, ".", error);
    for (char **name = names; names && *name; name++) {
        if (!originals_remove(originals, *name, error))
            return false;
    }
    return names != NULL;
}

bool disposal_remove_job(const Folder *output, const char *name, GError **error)
{
    if (!folder_has_folder(output, name))
        return true;
    g_autoptr(Folder) job = folder_enter(output, name, error);
    /* The originals go last, since they show whose the copies are. */
    return job && remove_corpora(job, error) && remove_copies(job, error) &&
           tree_remove(job, ATTEMPTS_STEPS, error) && remove_if_empty(job, ATTEMPTS_ROOT, error) &&
           remove_if_empty(output, name, error);
}

/*
 * Lists of inputs among the given seeds, such as the input of an earlier job's finding.
 *
 * While it fuzzes, a fuzzer takes a list for mere bytes. So each is replayed once, by itself.
 */
#include "runner/run/turn.h"

#include "runner/triage/replay.h"
#include "runner/triage/sequence.h"
#include "workspace/corpus.h"

static bool replay_list(Turn *turn, const char *name, const GString *list, GError **error)
{
    g_auto(Replay) replay = {0};
    if (!replay_input(turn->step, turn->fuzzer, list, &replay, error))
        return false;
    g_autofree char *signature = NULL;
    g_autofree char *artifact = g_strconcat("crash-", name, NULL);
    return !replay.report ||
           turn_take_crash(turn, (Incident){replay.report, replay.output, list, artifact},
                           &signature, error);
}

bool turn_replay_lists(Turn *turn, GError **error)
{
    const JobSpec *spec = &turn->step->spec;
    if ((!*spec->corpus_dir && !json_first(spec->earlier)) || turn_previous_detail(turn))
        return true;
    const Folder *corpus = scratch_corpus(turn->scratch);
    g_auto(GStrv) names = corpus_list(corpus, error);
    for (char **name = names; names && *name; name++) {
        g_autoptr(GString) input = folder_read(corpus, *name, CORPUS_MAX_INPUT_BYTES, NULL);
        if (input && sequence_count_in(input) && !replay_list(turn, *name, input, error))
            return false;
    }
    return names != NULL;
}

#include "planner/synthesize/synthesis.h"

#include "workspace/corpus.h"

bool synthesis_add_seeds(const Synthesis *synthesis, const char *fuzzer, const GPtrArray *seeds,
                         GError **error)
{
    g_autoptr(Folder) corpus = corpus_open(synthesis->step->job, fuzzer, error);
    for (guint i = 0; corpus && i < seeds->len; i++) {
        size_t size = 0;
        const void *bytes = g_bytes_get_data(seeds->pdata[i], &size);
        if (!corpus_add(corpus, bytes, size, error))
            return false;
    }
    return corpus != NULL;
}

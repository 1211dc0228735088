#include "workspace/corpus.h"

Folder *corpus_open(const Folder *job, const char *fuzzer, GError **error)
{
    g_autofree char *path = g_build_filename("fuzz/corpus", fuzzer, NULL);
    return folder_make(job, path, error);
}

char *corpus_name(const void *bytes, size_t size)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
}

bool corpus_add(const Folder *corpus, const void *bytes, size_t size, GError **error)
{
    g_autofree char *name = corpus_name(bytes, size);
    return folder_has_file(corpus, name) || folder_write(corpus, name, bytes, size, 0644, error);
}

CorpusSize corpus_size(const Folder *corpus)
{
    CorpusSize size = {0};
    g_auto(GStrv) names = folder_list(corpus, ".", NULL);
    for (char **name = names; names && *name; name++) {
        struct stat status;
        if (**name != '.' && folder_stat(corpus, *name, &status) && S_ISREG(status.st_mode)) {
            size.files++;
            size.bytes += status.st_size;
        }
    }
    return size;
}

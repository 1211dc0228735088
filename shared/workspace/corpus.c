#include "workspace/corpus.h"

#include <string.h>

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

static char *mark_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return g_strdup_printf("%.*s" CORPUS_SUPERSEDED "/%s", (int)(name - path), path, name);
}

bool corpus_supersede(const Folder *corpus, const char *name, GError **error)
{
    g_autofree char *mark = mark_of(name);
    return folder_write_text(corpus, mark, "", error);
}

bool corpus_is_superseded(const Folder *folder, const char *path)
{
    g_autofree char *mark = mark_of(path);
    return folder_has_file(folder, mark);
}

GStrv corpus_list(const Folder *corpus, GError **error)
{
    g_auto(GStrv) names = folder_list(corpus, ".", error);
    bool has_marks = folder_has_folder(corpus, CORPUS_SUPERSEDED);
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    for (char **name = names; names && *name; name++) {
        if (**name != '.' && !(has_marks && corpus_is_superseded(corpus, *name)))
            g_strv_builder_add(inputs, *name);
    }
    return names ? g_strv_builder_end(inputs) : NULL;
}

CorpusSize corpus_size(const Folder *corpus)
{
    CorpusSize size = {0};
    g_auto(GStrv) names = corpus_list(corpus, NULL);
    for (char **name = names; names && *name; name++) {
        struct stat status;
        if (folder_stat(corpus, *name, &status) && S_ISREG(status.st_mode)) {
            size.files++;
            size.bytes += status.st_size;
        }
    }
    return size;
}

#include "recorder/documents.h"

#define NAME_LENGTH 40

typedef struct {
    GBytes *content;
    const void *source;
    guint rank; /* among those of its source, from 1; or 0 if it is required */
} Document;

struct Documents {
    GHashTable *by_content;
    GPtrArray *all; /* Document */
    size_t bytes, required_bytes;
    guint required;
};

static void document_free(void *document)
{
    g_bytes_unref(((Document *)document)->content);
    g_free(document);
}

Documents *documents_new(void)
{
    return g_memdup2(&(Documents){g_hash_table_new(g_bytes_hash, g_bytes_equal),
                                  g_ptr_array_new_with_free_func(document_free)},
                     sizeof(Documents));
}

void documents_free(Documents *documents)
{
    g_hash_table_unref(documents->by_content);
    g_ptr_array_unref(documents->all);
    g_free(documents);
}

char *documents_name(GBytes *content)
{
    char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
    name[NAME_LENGTH] = '\0';
    return name;
}

static int by_size(const void *left, const void *right)
{
    GBytes *one = (*(Document *const *)left)->content,
           *other = (*(Document *const *)right)->content;
    int difference = (int)g_bytes_get_size(one) - (int)g_bytes_get_size(other);
    return difference ? difference : g_bytes_compare(one, other);
}

static int by_rank(const void *left, const void *right)
{
    return (int)(*(Document *const *)left)->rank - (int)(*(Document *const *)right)->rank;
}

static void trim(Documents *documents)
{
    GPtrArray *all = documents->all;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_ptr_array_sort(all, by_size);
    for (guint i = 0; i < all->len; i++) {
        Document *document = all->pdata[i];
        if (!document->rank)
            continue;
        document->rank = GPOINTER_TO_UINT(g_hash_table_lookup(counts, document->source)) + 1;
        g_hash_table_insert(counts, (void *)document->source, GUINT_TO_POINTER(document->rank));
    }
    g_ptr_array_sort(all, by_rank);
    while (all->len > MAX_DOCUMENTS || documents->bytes > MAX_DOCUMENTS_BYTES) {
        const Document *last = all->pdata[all->len - 1];
        documents->bytes -= g_bytes_get_size(last->content);
        g_hash_table_remove(documents->by_content, last->content);
        g_ptr_array_remove_index(all, all->len - 1);
    }
}

static Document *ensure(Documents *documents, GBytes *content, const void *source)
{
    Document *document = g_hash_table_lookup(documents->by_content, content);
    if (document)
        return document;
    document = g_memdup2(&(Document){g_bytes_ref(content), source, 1}, sizeof *document);
    g_ptr_array_add(documents->all, document);
    g_hash_table_insert(documents->by_content, content, document);
    documents->bytes += g_bytes_get_size(content);
    return document;
}

void documents_offer(Documents *documents, GBytes *content, const void *source)
{
    if (g_bytes_get_size(content))
        ensure(documents, content, source);
    if (documents->all->len > 2 * MAX_DOCUMENTS || documents->bytes > MAX_DOCUMENTS_BYTES / 4 * 5)
        trim(documents);
}

bool documents_require(Documents *documents, const GPtrArray *contents)
{
    size_t bytes = documents->required_bytes;
    for (guint i = 0; i < contents->len; i++)
        bytes += g_bytes_get_size(contents->pdata[i]);
    if (bytes > MAX_DOCUMENTS_BYTES || documents->required + contents->len > MAX_DOCUMENTS)
        return false;
    for (guint i = 0; i < contents->len; i++) {
        Document *document = ensure(documents, contents->pdata[i], NULL);
        documents->required += document->rank != 0;
        documents->required_bytes += document->rank ? g_bytes_get_size(document->content) : 0;
        document->rank = 0;
    }
    return true;
}

GPtrArray *documents_list(Documents *documents)
{
    trim(documents);
    GPtrArray *contents = g_ptr_array_new();
    for (guint i = 0; i < documents->all->len; i++)
        g_ptr_array_add(contents, ((Document *)documents->all->pdata[i])->content);
    return contents;
}

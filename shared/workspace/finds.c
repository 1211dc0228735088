#include "workspace/finds.h"

#include "base/fd.h"
#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/corpus.h"
#include "workspace/lock.h"
#include "workspace/tree.h"

#include <sys/file.h>

#define FINDS ATTEMPTS_KEPT "/finds"
/* Beside the turns' lists, those of the last review. */
#define KEPT "kept"
#define DOOMED "doomed"
#define NEXT_AGE ".next-age"
#define READERS_LOCK "corpora.lock"
#define READER_PATIENCE_SEC 5.0
#define LINE_BYTES 41
#define MIN_NEW_FINDS 300

struct Review {
    const Folder *job;
    Folder *lists;
    Folder *corpus;
    GStrv names; /* of the lists */
    int lock;
};

bool finds_record(const Folder *job, const char *harness, const char *author, const char *names,
                  GError **error)
{
    g_autofree char *path = g_build_filename(FINDS, harness, author, NULL);
    return !*names || folder_write_text(job, path, names, error);
}

int finds_hold(const Folder *job)
{
    return lock_take(job, READERS_LOCK, LOCK_SH, READER_PATIENCE_SEC);
}

static GStrv read_list(const Review *review, const char *name)
{
    g_autoptr(GString) text = folder_read(review->lists, name, FOLDER_MAX_JSON_BYTES, NULL);
    return g_strsplit(text ? g_strchomp(text->str) : "", "\n", 0);
}

/* Whether no input is doomed any longer. A review must not count on one that is. */
static bool remove_doomed(const Review *review)
{
    if (!folder_has_file(review->lists, DOOMED))
        return true;
    g_auto(GStrv) names = read_list(review, DOOMED);
    SCOPED_FD int lock = lock_take(review->job, READERS_LOCK, LOCK_EX, 0);
    for (char **name = names; lock >= 0 && *name; name++) {
        if (!tree_remove(review->corpus, *name, NULL))
            return false;
    }
    return lock >= 0 && tree_remove(review->lists, DOOMED, NULL);
}

static bool is_due(const Review *review, double age_sec)
{
    g_auto(GStrv) next_age = read_list(review, NEXT_AGE);
    if (*next_age && age_sec < g_ascii_strtod(*next_age, NULL))
        return false;
    gint64 kept = 0;
    gint64 fresh = 0;
    for (char **name = review->names; *name; name++) {
        struct stat status;
        if (folder_stat(review->lists, *name, &status))
            *(g_str_equal(*name, KEPT) ? &kept : &fresh) += status.st_size / LINE_BYTES;
    }
    return fresh >= MAX(kept / 2, MIN_NEW_FINDS);
}

Review *review_open(const Folder *job, const char *harness, double age_sec)
{
    g_autofree char *path = g_build_filename(FINDS, harness, NULL);
    g_autofree char *lock_name = g_strconcat("review-", harness, ".lock", NULL);
    g_autoptr(Review) review = g_new(Review, 1);
    *review = (Review){job, folder_enter(job, path, NULL), .lock = -1};
    bool is_open = review->lists && (review->corpus = corpus_open(job, harness, NULL)) &&
                   (review->lock = lock_take(job, lock_name, LOCK_EX, 0)) >= 0 &&
                   remove_doomed(review) && (review->names = corpus_list(review->lists, NULL));
    return is_open && is_due(review, age_sec) ? g_steal_pointer(&review) : NULL;
}

void review_close(Review *review)
{
    folder_close(review->lists);
    folder_close(review->corpus);
    g_strfreev(review->names);
    fd_close(&review->lock);
    g_free(review);
}

bool review_settle(Review *review, char *const *redundant, double next_age_sec, GError **error)
{
    g_autoptr(GHashTable) useless = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *redundant; redundant++)
        g_hash_table_add(useless, *redundant);
    g_autoptr(GString) kept = g_string_new(NULL);
    g_autoptr(GString) doomed = g_string_new(NULL);
    for (char **list = review->names; *list; list++) {
        g_auto(GStrv) names = read_list(review, *list);
        for (char **name = names; *name; name++) {
            if (folder_has_file(review->corpus, *name))
                g_string_append_printf(g_hash_table_contains(useless, *name) ? doomed : kept,
                                       "%s\n", *name);
        }
    }
    g_autofree char *next_age = g_strdup_printf("%.0f", next_age_sec);
    if (!folder_write_text(review->lists, NEXT_AGE, next_age, error) ||
        !folder_write_text(review->lists, DOOMED, doomed->str, error) ||
        !folder_write_text(review->lists, KEPT, kept->str, error))
        return false;
    for (char **list = review->names; *list; list++) {
        if (!g_str_equal(*list, KEPT) && !tree_remove(review->lists, *list, error))
            return false;
    }
    remove_doomed(review);
    return true;
}

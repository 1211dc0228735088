/* The record is a list of NUL-terminated entries, each a mark and a path: a name may be any bytes.
 */
#include "workspace/sharing.h"

#include "base/filename.h"
#include "base/text.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_RECORD_BYTES (256 << 20)
#define MAX_NAMED 5
#define MAX_NAME_CHARACTERS 200

enum {
    MARK_SHARED = '+',
    MARK_WITHHELD = '-',
    MARK_LATE = '!'
};

Sharing *sharing_new(SharingBasis basis)
{
    Sharing *sharing = g_new(Sharing, 1);
    *sharing = (Sharing){basis, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_ptr_array_new_with_free_func(g_free)};
    return sharing;
}

void sharing_free(Sharing *sharing)
{
    g_hash_table_unref(sharing->shared);
    g_ptr_array_unref(sharing->withheld);
    g_free(sharing);
}

void sharing_add(Sharing *sharing, const char *path)
{
    g_autofree char *rest = g_strdup(path);
    for (char *slash; g_hash_table_add(sharing->shared, g_strdup(rest)); *slash = '\0') {
        if (!(slash = strrchr(rest, '/')))
            break;
    }
}

bool sharing_has(const Sharing *sharing, const char *path)
{
    return !sharing || g_hash_table_contains(sharing->shared, path);
}

bool sharing_has_spelled(const Sharing *sharing, const char *spelled)
{
    g_autofree char *path = filename_bytes(spelled);
    return sharing_has(sharing, path);
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static gboolean has_name(void *path, void *value G_GNUC_UNUSED, void *name)
{
    return g_str_equal(name_of(path), name);
}

bool sharing_has_name(const Sharing *sharing, const char *name)
{
    return g_hash_table_find(sharing->shared, has_name, (void *)name) != NULL;
}

bool sharing_is_hidden(const char *path)
{
    return *path == '.' || strstr(path, "/.");
}

static TreeAction share(const char *path, const struct stat *status, void *sharing,
                        GError **error G_GNUC_UNUSED)
{
    if (g_str_equal(name_of(path), ".git"))
        return TREE_SKIP;
    if (!S_ISDIR(status->st_mode))
        sharing_add(sharing, path);
    return TREE_CONTINUE;
}

bool sharing_add_tree(Sharing *sharing, const Folder *source, GError **error)
{
    return tree_walk(source, share, sharing, error);
}

static TreeAction withhold(const char *path, const struct stat *status, void *context,
                           GError **error G_GNUC_UNUSED)
{
    Sharing *sharing = context;
    if (g_str_equal(name_of(path), ".git"))
        return TREE_SKIP;
    if (!S_ISDIR(status->st_mode) && !sharing_has(sharing, path))
        g_ptr_array_add(sharing->withheld, g_strdup(path));
    return TREE_CONTINUE;
}

bool sharing_withhold_rest(Sharing *sharing, const Folder *source, GError **error)
{
    return tree_walk(source, withhold, sharing, error);
}

char *sharing_name_withheld(const Sharing *sharing)
{
    const GPtrArray *paths = sharing->withheld;
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < MIN(paths->len, MAX_NAMED); i++) {
        g_autofree char *shown = text_printable(paths->pdata[i], -1, MAX_NAME_CHARACTERS);
        g_string_append_printf(names, "%s%s", i ? ", " : "", g_strdelimit(shown, "\n", ' '));
    }
    if (paths->len > MAX_NAMED)
        g_string_append_printf(names, " and %u more", paths->len - MAX_NAMED);
    return g_string_free(names, false);
}

static void add_entry(GString *record, char mark, const char *path)
{
    g_string_append_len(g_string_append_c(record, mark), path, (gssize)strlen(path) + 1);
}

bool sharing_save(const Sharing *sharing, const Folder *job, GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    if (sharing->basis != SHARING_RECORDED)
        add_entry(record, MARK_LATE, "");
    g_autoptr(GList) shared = g_hash_table_get_keys(sharing->shared);
    for (const GList *each = shared; each; each = each->next)
        add_entry(record, MARK_SHARED, each->data);
    for (guint i = 0; i < sharing->withheld->len; i++)
        add_entry(record, MARK_WITHHELD, sharing->withheld->pdata[i]);
    return folder_write(job, SHARING_RECORD, record->str, record->len, 0644, error);
}

static Sharing *without_record(const Folder *job, GError **error)
{
    /* The user may have taken a file out of src/, but the original has all that was read. */
    g_autoptr(Folder) source = attempt_open_fetched(job);
    source = source ? source : folder_enter(job, "src", NULL);
    bool was_fetched = source && folder_has_file(source, ".git/FETCH_HEAD");
    g_autoptr(Sharing) sharing = sharing_new(was_fetched ? SHARING_RECORDED : SHARING_UNKNOWN);
    bool listed = !source || (was_fetched ? sharing_add_tree(sharing, source, error)
                                          : sharing_withhold_rest(sharing, source, error));
    return listed ? g_steal_pointer(&sharing) : NULL;
}

Sharing *sharing_load(const Folder *job, GError **error)
{
    if (!folder_has_file(job, SHARING_RECORD))
        return without_record(job, error);
    g_autoptr(GString) record = folder_read(job, SHARING_RECORD, MAX_RECORD_BYTES, error);
    if (!record)
        return NULL;
    Sharing *sharing = sharing_new(SHARING_RECORDED);
    for (const char *at = record->str; at < record->str + record->len; at += strlen(at) + 1) {
        if (*at == MARK_SHARED)
            sharing_add(sharing, at + 1);
        else if (*at == MARK_WITHHELD)
            g_ptr_array_add(sharing->withheld, g_strdup(at + 1));
        else
            sharing->basis = SHARING_LATE;
    }
    return sharing;
}

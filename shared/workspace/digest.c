#include "workspace/digest.h"

#include "base/fd.h"
#include "workspace/tree.h"

#include <string.h>

#define BLOCK_BYTES (64 << 10)
#define MAX_SEAL_BYTES 128

typedef struct {
    GChecksum *sum;
    const Folder *folder;
    DigestFilter *filter;
} Digest;

/* With its terminator, so that two texts never read as one. */
void digest_add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static bool add_contents(const Digest *digest, const char *path, GError **error)
{
    SCOPED_FD int fd = folder_open_file(digest->folder, path, error);
    if (fd < 0)
        return false;
    g_autofree guchar *block = g_malloc(BLOCK_BYTES);
    ssize_t count;
    while ((count = read(fd, block, BLOCK_BYTES)) > 0)
        g_checksum_update(digest->sum, block, count);
    return count == 0 || fail_errno(error, "cannot read %s", path);
}

static TreeAction add_entry(const char *path, const struct stat *status, void *context,
                            GError **error)
{
    const Digest *digest = context;
    if (digest->filter && !digest->filter(path))
        return TREE_SKIP;
    bool is_file = S_ISREG(status->st_mode);
    g_autofree char *target =
        S_ISLNK(status->st_mode) ? folder_read_link(digest->folder, path, error) : g_strdup("");
    if (!target)
        return TREE_FAIL;
    g_autofree char *heading =
        g_strdup_printf("%o %" G_GINT64_FORMAT " %s", status->st_mode & (S_IFMT | S_IXUSR),
                        is_file ? (gint64)status->st_size : 0, target);
    digest_add_text(digest->sum, path);
    digest_add_text(digest->sum, heading);
    return !is_file || add_contents(digest, path, error) ? TREE_CONTINUE : TREE_FAIL;
}

bool digest_add_tree(GChecksum *sum, const Folder *tree, DigestFilter *filter, GError **error)
{
    bool walked = tree_walk(tree, add_entry, &(Digest){sum, tree, filter}, error);
    digest_add_text(sum, ""); /* no path is empty, so this ends the tree */
    return walked;
}

static bool is_not_seal(const char *path)
{
    return !g_str_equal(path, DIGEST_SEAL);
}

/* MD5 is GLib's fastest, and finds damage as well as any. */
static char *checksum_of(const Folder *tree, GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    return digest_add_tree(sum, tree, is_not_seal, error) ? g_strdup(g_checksum_get_string(sum))
                                                          : NULL;
}

bool digest_seal(const Folder *tree, const Folder *folder, const char *seal, GError **error)
{
    g_autofree char *checksum = checksum_of(tree, error);
    return checksum && folder_write_text(folder, seal, checksum, error);
}

bool digest_seal_holds(const Folder *tree, const Folder *folder, const char *seal)
{
    g_autoptr(GString) recorded = tree ? folder_read(folder, seal, MAX_SEAL_BYTES, NULL) : NULL;
    g_autofree char *checksum = recorded ? checksum_of(tree, NULL) : NULL;
    return checksum && g_str_equal(checksum, recorded->str);
}

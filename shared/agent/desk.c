#include "agent/desk.h"

#include "agent/action.h"
#include "agent/hunk.h"
#include "base/filename.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>

/* The root that holds a path, or NULL. *rest gets the path within it. */
static const Folder *locate(const Desk *desk, const char *path, const char **rest)
{
    for (const DeskRoot *root = desk->roots; root < desk->roots + DESK_MAX_ROOTS; root++) {
        if (!root->folder || !g_str_has_prefix(path, root->name))
            continue;
        const char *after = path + strlen(root->name);
        if (*root->name && *after && *after != '/')
            continue;
        *rest = *after ? after + (*after == '/') : ".";
        return root->folder;
    }
    return NULL;
}

bool desk_meets_link(const Desk *desk, const char *path)
{
    const char *rest = NULL;
    const Folder *root = locate(desk, path, &rest);
    for (const char *end = rest; root && *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *start = g_strndup(rest, (size_t)(end - rest));
        struct stat status;
        if (folder_stat(root, start, &status) && S_ISLNK(status.st_mode))
            return true;
    }
    return false;
}

static const Json *listed_edits(const Desk *desk)
{
    return desk->edits_in_place ? NULL : desk->edits;
}

static bool touches(const Json *edit, const char *path)
{
    return g_str_equal(json_get_text(edit, "path"), path);
}

bool desk_has_file(const Desk *desk, const char *path)
{
    json_each (edit, listed_edits(desk)) {
        if (touches(edit, path))
            return true;
    }
    const char *rest = NULL;
    const Folder *root = locate(desk, path, &rest);
    return root && folder_has_file(root, rest);
}

/* In words of its own, because those of folder.h name the workspace's place on this machine. */
static bool fail_to_read(const char *path, const char *why, GError **error)
{
    return fail(error, FAULT_NOT_FOUND, "%s %s", *path ? path : ".", why);
}

static bool apply(const Json *edit, GString **bytes, GError **error)
{
    if (action_kind(edit) == ACTION_WRITE_FILE) {
        *bytes =
            g_string_assign(*bytes ? *bytes : g_string_new(NULL), json_get_text(edit, "content"));
        return true;
    }
    if (!*bytes)
        return fail_to_read(json_get_text(edit, "path"), "is not a file", error);
    return hunk_apply(*bytes, json_get_text(edit, "old"), json_get_text(edit, "new"), error);
}

static bool replay(const Json *edits, const char *path, GString **bytes, GError **error)
{
    json_each (edit, edits) {
        if (touches(edit, path) && !apply(edit, bytes, error))
            return false;
    }
    return true;
}

GString *desk_read(const Desk *desk, const char *path, GError **error)
{
    const char *rest = NULL;
    const Folder *root = locate(desk, path, &rest);
    g_autoptr(GString) bytes = root ? folder_read(root, rest, DESK_MAX_FILE_BYTES, NULL) : NULL;
    if (!replay(desk->earlier, path, &bytes, error) ||
        !replay(listed_edits(desk), path, &bytes, error))
        return NULL;
    if (!bytes)
        fail_to_read(
            path, desk_has_file(desk, path) ? "is too large or may not be read" : "is not a file",
            error);
    return g_steal_pointer(&bytes);
}

static bool list_on_disk(const Folder *root, const char *path, GPtrArray *entries)
{
    g_autoptr(Folder) folder = folder_enter(root, path, NULL);
    g_auto(GStrv) names = folder ? folder_list(folder, ".", NULL) : NULL;
    for (char **name = names; names && *name; name++) {
        struct stat status;
        g_autofree char *spelled = filename_spell_line(*name);
        if (fstatat(folder_fd(folder), *name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
            g_ptr_array_add(entries,
                            g_strconcat(spelled, S_ISDIR(status.st_mode) ? "/" : "", NULL));
    }
    return names != NULL;
}

GStrv desk_list(const Desk *desk, const char *path, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    const char *rest = NULL;
    const Folder *root = locate(desk, path, &rest);
    if (root ? !list_on_disk(root, rest, entries) : *path) {
        fail_to_read(path, "is not a folder", error);
        return NULL;
    }
    for (int i = 0; !root && i < DESK_MAX_ROOTS && desk->roots[i].folder; i++)
        g_ptr_array_add(entries, g_strconcat(desk->roots[i].name, "/", NULL));

    json_each (edit, listed_edits(desk)) {
        g_autofree char *parent = g_path_get_dirname(json_get_text(edit, "path"));
        g_autofree char *name = g_path_get_basename(json_get_text(edit, "path"));
        if (g_str_equal(parent, path) &&
            !g_ptr_array_find_with_equal_func(entries, name, g_str_equal, NULL))
            g_ptr_array_add(entries, g_steal_pointer(&name));
    }
    g_ptr_array_sort(entries, text_compare);
    g_ptr_array_add(entries, NULL);
    return (GStrv)g_ptr_array_steal(entries, NULL);
}

GString *desk_preview(const Desk *desk, const Json *edit, GError **error)
{
    g_autoptr(GString) bytes = desk_read(desk, json_get_text(edit, "path"), NULL);
    return apply(edit, &bytes, error) ? g_steal_pointer(&bytes) : NULL;
}

bool desk_commit(const Desk *desk, const char *path, const GString *bytes, GError **error)
{
    const char *rest = NULL;
    const Folder *root = locate(desk, path, &rest);
    if (!root)
        return fail_to_read(path, "is outside the workspace's folders", error);
    g_autofree char *name = filename_bytes(rest);
    return !desk->edits_in_place || folder_replace(root, name, bytes->str, bytes->len, error);
}

bool desk_export(const Desk *desk, const Json *paths, const Folder *into, GError **error)
{
    json_each (path, paths) {
        if (!desk_has_file(desk, json_text(path)))
            continue;
        g_autoptr(GString) bytes = desk_read(desk, json_text(path), error);
        g_autofree char *name = filename_bytes(json_text(path));
        if (!bytes || !folder_write(into, name, bytes->str, bytes->len, 0644, error))
            return false;
    }
    return true;
}

Json *desk_touched(const Json *edits)
{
    Json *paths = json_array();
    json_each (edit, edits) {
        if (!json_has_text(paths, json_get_text(edit, "path")))
            json_append(paths, json_copy(json_get(edit, "path")));
    }
    return paths;
}

#include "checkout/local.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_POINTER_BYTES 8192

Folder *local_open(const Origin *origin, GError **error)
{
    Folder *folder = folder_open(origin->path, NULL);
    if (folder)
        return folder;
    if (access(origin->path, F_OK) < 0 && errno != EACCES)
        fail(error, FAULT_SOURCE, "%s does not exist; check the path, or give a Git URL",
             origin->path);
    else if (g_file_test(origin->path, G_FILE_TEST_IS_REGULAR))
        fail(error, FAULT_SOURCE, "%s is a file; give the folder that holds the library",
             origin->path);
    else
        fail(error, FAULT_SOURCE, "%s cannot be read; check its permissions", origin->path);
    return NULL;
}

bool local_is_bare(const Folder *folder)
{
    return folder_has_file(folder, "HEAD") && folder_has_folder(folder, "objects") &&
           folder_has_folder(folder, "refs");
}

/* Opens the folder that a file names after `label`. NULL if there is no such file or folder. */
static Folder *follow_pointer(const Folder *folder, const char *file, const char *label)
{
    g_autoptr(GString) text = folder_read(folder, file, MAX_POINTER_BYTES, NULL);
    if (!text || !text->len || !g_str_has_prefix(text->str, label))
        return NULL;
    g_auto(GStrv) lines = text_lines(text->str + strlen(label));
    g_autofree char *path =
        lines[0] ? g_canonicalize_filename(lines[0], folder_path(folder)) : NULL;
    return path ? folder_open(path, NULL) : NULL;
}

/* In a submodule or a linked working tree, .git is a file that says where the directory is. */
static Folder *open_git_directory(const Folder *folder)
{
    if (folder_has_file(folder, ".git"))
        return follow_pointer(folder, ".git", "gitdir: ");
    return folder_enter(folder, local_is_bare(folder) ? "." : ".git", NULL);
}

bool local_has_git(const Folder *folder)
{
    g_autoptr(Folder) directory = open_git_directory(folder);
    return directory && folder_has_file(directory, "HEAD");
}

Folder *local_find_checkout(const Folder *folder)
{
    g_autofree char *path = g_strdup(folder_path(folder));
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        g_autoptr(Folder) above = folder_open(*path ? path : "/", NULL);
        if (above && local_has_git(above))
            return g_steal_pointer(&above);
    }
    return NULL;
}

static bool copy_present(const Folder *from, const char *const *paths, const Folder *into,
                         GError **error)
{
    for (struct stat status; *paths; paths++) {
        if (folder_stat(from, *paths, &status) && !tree_copy(from, *paths, into, *paths, error))
            return false;
    }
    return true;
}

/* A clone made with --shared or --reference keeps most of its objects in another repository. */
static bool copy_objects(const Folder *common, const Folder *into, GError **error)
{
    g_autoptr(Folder) objects = folder_enter(common, "objects", error);
    if (!objects)
        return false;
    g_autoptr(Folder) borrowed = follow_pointer(objects, "info/alternates", "");
    return tree_copy(objects, ".", into, "objects", error) &&
           (!borrowed || tree_copy(borrowed, ".", into, "objects", error)) &&
           tree_remove(into, "objects/info", error);
}

bool local_copy_git(const Folder *folder, LocalParts parts, const Folder *into, GError **error)
{
    if (!local_has_git(folder))
        return fail(error, FAULT_SOURCE,
                    "%s is not the top of a Git repository; give it as a plain path, with no "
                    "file:// and no --ref",
                    folder_path(folder));
    g_autoptr(Folder) own = open_git_directory(folder);
    g_autoptr(Folder) shared = follow_pointer(own, "commondir", "");
    const Folder *common = shared ? shared : own;

    g_autoptr(Folder) objects = folder_make(into, "objects", error);
    if (!objects || !copy_present(own, STRINGS("HEAD"), into, error) ||
        !copy_present(common, STRINGS("refs", "packed-refs", "shallow"), into, error))
        return false;
    if (parts == LOCAL_HISTORY)
        return copy_objects(common, into, error);
    /* An index may be split over several files. */
    g_auto(GStrv) names = folder_list(own, ".", NULL);
    for (char **name = names; names && *name; name++) {
        if (g_str_has_prefix(*name, "sharedindex.") && !tree_copy(own, *name, into, *name, error))
            return false;
    }
    return copy_present(own, STRINGS("index"), into, error) &&
           copy_present(common, STRINGS("info/exclude"), into, error);
}

#include "crash/history.h"

bool history_keep(const Folder *from, const char *name, const Folder *to, const char *input_path,
                  GError **error)
{
    g_autoptr(GString) history = folder_read(from, name, HISTORY_MAX_BYTES, NULL);
    g_autofree char *path = g_strconcat(input_path, HISTORY_SUFFIX, NULL);
    return !history || folder_write(to, path, history->str, history->len, 0644, error);
}

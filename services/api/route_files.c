/* The files of a job's output folder. Many were written by a stranger's code, or are that code. */
#include "api/call.h"
#include "base/fd.h"
#include "base/filename.h"
#include "base/text.h"
#include "store/tasks.h"
#include "workspace/sharing.h"

static const struct {
    const char *suffixes;
    const char *type;
} types[] = {
    {"json|sarif", "application/json"},
    {"html", "text/html; charset=utf-8"},
    {"md|txt|log|py|patch|dict|[ch]|cc|[ch]pp|java", "text/plain; charset=utf-8"},
};

static const char *type_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *pattern = g_strdup_printf("\\.(%s)\\z", types[i].suffixes);
        if (g_regex_match_simple(pattern, path, G_REGEX_RAW, 0))
            return types[i].type;
    }
    return "application/octet-stream";
}

/* With no "." or "..", a path's first name is really where it leads. */
static bool is_public(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    for (char **name = names; *name; name++) {
        if (text_index(STRINGS(".", ".."), *name) >= 0)
            return false;
    }
    return *path != '/' && (!*names || g_ascii_strcasecmp(*names, ATTEMPTS_ROOT) != 0);
}

static void set_name(Json *object, const char *key, const char *name)
{
    g_autofree char *spelled = filename_spell_exactly(name);
    json_set_text(object, key, spelled);
}

static void add_link(Json *links, const Folder *output, const char *path)
{
    g_autofree char *target = folder_read_link(output, path, NULL);
    if (!target)
        return;
    Json *link = json_append(links, json_object());
    set_name(link, "path", path);
    set_name(link, "target", target);
}

static Json *list(const Folder *output, const char *path)
{
    Json *items = json_array();
    Json *listing = call_items(items);
    Json *links = json_set(listing, "links", json_array());
    g_auto(GStrv) names = output ? folder_list(output, *path ? path : ".", NULL) : NULL;
    for (char **name = names; names && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        struct stat status;
        if (!is_public(inner) || !folder_stat(output, inner, &status))
            continue;
        if (S_ISLNK(status.st_mode))
            add_link(links, output, inner);
        if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
            continue;
        Json *item = json_append(items, json_object());
        set_name(item, "name", *name);
        set_name(item, "path", inner);
        json_set_text(item, "type", S_ISDIR(status.st_mode) ? "folder" : "file");
        json_set_number(item, "size", S_ISREG(status.st_mode) ? (double)status.st_size : 0);
        json_set_bool(item, "executable", S_ISREG(status.st_mode) && status.st_mode & S_IXUSR);
    }
    return listing;
}

/* The listing of src/ names the files at any depth that a bundle must leave out. */
static Json *list_source(const Folder *output, GError **error)
{
    g_autoptr(Sharing) sharing = sharing_load(output, error);
    if (!sharing)
        return NULL;
    Json *listing = list(output, "src");
    Json *withheld = json_set(listing, "withheld", json_array());
    for (guint i = 0; i < sharing->withheld->len; i++) {
        g_autofree char *path = g_build_filename("src", sharing->withheld->pdata[i], NULL);
        g_autofree char *spelled = filename_spell_exactly(path);
        json_append(withheld, json_string(spelled));
    }
    return listing;
}

static void send_file(Call *call, const Folder *output, const char *path)
{
    SCOPED_FD int fd = output && is_public(path) ? folder_open_file(output, path, NULL) : -1;
    struct stat status;
    call->answered = true;
    if (fd < 0 || fstat(fd, &status) < 0)
        http_send_error(call->http, 404, "file_not_found",
                        "the job's output folder has no plain file at this path");
    else
        http_send_file(call->http, type_of(path), g_steal_fd(&fd), (size_t)status.st_size);
}

Json *route_files(Call *call, GError **error)
{
    g_autoptr(Json) job = call_job(call, error);
    if (!job)
        return NULL;

    /* A job that has not begun has no folder yet. */
    g_autofree char *root = jobs_folder(call->config, json_get_text(job, "folder"));
    g_autoptr(Folder) output = folder_open(root, NULL);
    g_autofree char *path = filename_bytes(call->path);
    http_add_header(call->http, "Content-Security-Policy", "sandbox");
    if (output && g_str_equal(path, "src") && folder_has_folder(output, path))
        return list_source(output, error);
    if (!*path || (output && is_public(path) && folder_has_folder(output, path)))
        return list(output, path);
    send_file(call, output, path);
    return NULL;
}

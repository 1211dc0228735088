/*
 * sherpa-record records how a library's own programs call it. It runs in the sandbox.
 *
 * `instrument` adds hooks to a module of bitcode, and `runtime` prints the C source that each
 * program is then linked with. Such a program logs its calls into the folder SHERPA_RECORD_DIR,
 * under the name SHERPA_RECORD_NAME. `slice` makes a recording of the logs.
 */
#include "base/text.h"
#include "recorder/collection.h"
#include "recorder/documents.h"
#include "recorder/embedded/record_format.h"
#include "recorder/instrument.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

extern const char embedded_record_format_h[], embedded_record_blocks_h[],
    embedded_record_writer_h[], embedded_record_capture_h[], embedded_record_runtime_c[];

static const char usage[] =
    "usage: sherpa-record instrument API_JSON ROOT library|client IN_BC OUT_BC\n"
    "       sherpa-record runtime\n"
    "       sherpa-record slice API_JSON LOGS OUT\n";

static Api *load_api(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    g_autoptr(Json) document = json_parse_file(text, size, error);
    Api *api = document ? api_from_json(document, error) : NULL;
    if (!api)
        g_prefix_error(error, "%s: ", path);
    return api;
}

static bool print_runtime(GError **error)
{
    g_autofree char *parts =
        g_strconcat("#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n", embedded_record_format_h,
                    embedded_record_blocks_h, embedded_record_writer_h, embedded_record_capture_h,
                    embedded_record_runtime_c, NULL);
    g_auto(GStrv) lines = g_strsplit(parts, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "#include \"") && !g_str_equal(*line, "#pragma once"))
            puts(*line);
    }
    return !fflush(stdout) || fail_errno(error, "cannot print the runtime");
}

/* A program may have left anything under a log's name, so what is no plain file is passed over. */
static void add_log(Collection *collection, const char *path, guint8 *buffer)
{
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    bool is_plain = !fstat(file, &status) && S_ISREG(status.st_mode);
    ssize_t size = is_plain ? read(file, buffer, MAX_LOG_BYTES) : 0;
    close(file);
    if (size > 0)
        collection_add_log(collection, buffer, (size_t)size);
}

static bool add_logs(Collection *collection, const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, LOG_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, text_compare);
    g_autofree guint8 *buffer = g_malloc(MAX_LOG_BYTES);
    for (guint i = 0; i < paths->len; i++)
        add_log(collection, paths->pdata[i], buffer);
    return true;
}

static bool save(const char *folder, const char *name, const char *bytes, gssize size,
                 GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static bool slice(const Api *api, const char *logs, const char *output, GError **error)
{
    g_autoptr(Collection) collection = collection_new(api);
    if (!add_logs(collection, logs, error))
        return false;
    g_auto(Recorded) recorded = collection_finish(collection);
    g_autofree char *folder = g_build_filename(output, "documents", NULL);
    if (g_mkdir_with_parents(folder, 0755))
        return fail_errno(error, "cannot create %s", folder);
    for (guint i = 0; i < recorded.documents->len; i++) {
        GBytes *content = recorded.documents->pdata[i];
        g_autofree char *name = documents_name(content);
        if (!save(folder, name, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content),
                  error))
            return false;
    }
    g_autofree char *counts = json_print_pretty(recorded.counts);
    return save(output, "recorded.calls", recorded.calls->str, -1, error) &&
           save(output, "recorded.json", counts, -1, error);
}

int main(int argc, char **argv)
{
    bool prints = argc == 2 && g_str_equal(argv[1], "runtime");
    bool slices = argc == 5 && g_str_equal(argv[1], "slice");
    int side =
        argc == 7 && g_str_equal(argv[1], "instrument")
            ? text_index(STRINGS([SIDE_CLIENT] = "client", [SIDE_LIBRARY] = "library"), argv[4])
            : -1;
    if (!prints && !slices && side < 0) {
        fputs(usage, stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Api) api = prints ? NULL : load_api(argv[2], &error);
    if (prints   ? print_runtime(&error)
        : slices ? api && slice(api, argv[3], argv[4], &error)
                 : api && instrument(api, argv[3], (Side)side, argv[5], argv[6], &error))
        return 0;
    fprintf(stderr, "sherpa-record: %s\n", error->message);
    return 1;
}

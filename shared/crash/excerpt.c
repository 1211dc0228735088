#include "crash/excerpt.h"

#include "apimodel/name.h"
#include "base/text.h"

#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
#define FUZZ_FOLDER "../fuzz/"
#define CONTEXT_LINES 2
#define MAX_SOURCE_COLUMNS 160
/* From its name to its failure, a function that only fails has room for a test and a message. */
#define MAX_HELPER_LINES 10
/* Of each stack. Reading one takes a pass over its file. */
#define MAX_BODIES 6

static GString *read_recorded_source(const Step *step, const char *file)
{
    if (g_str_has_prefix(file, FUZZ_FOLDER)) {
        g_auto(GStrv) parts = g_strsplit(file + strlen(FUZZ_FOLDER), "/", 2);
        g_autofree char *top = parts[0] ? step_source_path(step, parts[0]) : NULL;
        g_autofree char *path = top ? g_build_filename(top, parts[1], NULL) : NULL;
        return path ? folder_read(step->job, path, MAX_SOURCE_BYTES, NULL) : NULL;
    }
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    return checkout ? folder_read(checkout, file, MAX_SOURCE_BYTES, NULL) : NULL;
}

char *excerpt_read_job_source(const char *file, const void *step)
{
    GString *text = read_recorded_source(step, file);
    return text ? g_string_free(text, false) : NULL;
}

static bool ends_its_function(char *const *line)
{
    if (**line != ' ' && **line != '\t' && strchr(*line, '}'))
        return true;
    for (line++; *line && **line != '}'; line++) {
        if ((*line)[strspn(*line, " \t}")])
            return false;
    }
    return true;
}

static bool only_fails(const Frame *frame, char *const *lines)
{
    const char *name = name_unqualified(frame->function);
    for (int number = frame->line; number > MAX(frame->line - MAX_HELPER_LINES, 0); number--) {
        if (strstr(lines[number - 1], name))
            return ends_its_function(&lines[frame->line - 1]);
    }
    return false;
}

static void attach(Frame *frame, char **lines, bool with_body)
{
    int count = (int)g_strv_length(lines);
    if (frame->line > count)
        return;
    g_autoptr(GStrvBuilder) excerpt = g_strv_builder_new();
    frame->first_line = MAX(frame->line - CONTEXT_LINES, 1);
    for (int number = frame->first_line; number <= MIN(frame->line + CONTEXT_LINES, count);
         number++) {
        g_autofree char *code = text_printable(lines[number - 1], -1, MAX_SOURCE_COLUMNS);
        g_strv_builder_add(excerpt, code);
    }
    frame->excerpt = g_strv_builder_end(excerpt);
    frame->only_fails = only_fails(frame, lines);
    if (with_body)
        frame->body =
            body_read(lines, name_unqualified(frame->function), frame->line, frame->column);
}

void excerpt_attach(Report *report, SourceReader *read_source, const void *context)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    const GPtrArray *stacks[] = {report->stack, report->freed, report->allocated, report->failed};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        for (guint j = 0, depth = 0; j < stacks[i]->len; j++) {
            Frame *frame = stacks[i]->pdata[j];
            bool with_body =
                frame->owner == OWNER_LIBRARY && stacks[i] != report->failed &&
                (stacks[i] != report->allocated || g_str_equal(report->kind, KIND_UNINITIALISED)) &&
                depth++ < MAX_BODIES;
            if (frame->owner == OWNER_SYSTEM || frame->line == 0 || frame->excerpt)
                continue;
            if (!g_hash_table_contains(files, frame->file)) {
                g_autofree char *source = read_source(frame->file, context);
                g_autofree char *text = text_decode(source ? source : "");
                g_hash_table_insert(files, frame->file, text_lines(text));
            }
            attach(frame, g_hash_table_lookup(files, frame->file), with_body);
        }
    }
}

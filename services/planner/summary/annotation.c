#include "planner/summary/annotation.h"

#include "base/filename.h"
#include "base/text.h"

#include <string.h>

#define MAX_LCOV_BYTES (64 << 20)
#define MAX_TOTAL_SOURCE_BYTES (32 << 20)
#define MAX_COLUMNS 400

/* Takes in "DA:line,count" or "BRDA:line,block,branch,count". */
static void read_count(Annotation *annotation, const char *text)
{
    bool is_branch = g_str_has_prefix(text, "BRDA:");
    const char *last = strrchr(text, ',');
    if (!last || (!is_branch && !g_str_has_prefix(text, "DA:")))
        return;
    guint64 number = g_ascii_strtoull(strchr(text, ':') + 1, NULL, 10);
    if (number < 1 || number > annotation->coverage->len)
        return;
    LineCoverage *line = &g_array_index(annotation->coverage, LineCoverage, number - 1);
    double count = last[1] == '-' ? 0 : (double)g_ascii_strtoull(last + 1, NULL, 10);
    if (is_branch)
        line->is_partly |= count == 0;
    else
        line->count = count;
}

/* Of one file's record in lcov.info. */
static Annotation *annotation_new(const char *file, const char *source, const char *record)
{
    Annotation *annotation = g_new0(Annotation, 1);
    annotation->file = g_strdup(file);
    g_autofree char *decoded = text_decode(source);
    annotation->lines = text_lines(decoded);
    guint count = g_strv_length(annotation->lines);
    if (count > 0 && !*annotation->lines[count - 1])
        g_clear_pointer(&annotation->lines[--count], g_free);
    annotation->coverage = g_array_new(false, false, sizeof(LineCoverage));
    for (guint i = 0; i < count; i++)
        g_array_append_val(annotation->coverage, ((LineCoverage){ANNOTATION_NO_CODE}));

    g_auto(GStrv) counts = g_strsplit(record, "\n", 0);
    for (char **text = counts; *text; text++)
        read_count(annotation, *text);
    for (guint i = 0; i < count; i++) {
        double runs = g_array_index(annotation->coverage, LineCoverage, i).count;
        annotation->total += runs >= 0;
        annotation->covered += runs > 0;
    }
    return annotation;
}

static void annotation_free(Annotation *annotation)
{
    g_free(annotation->file);
    g_strfreev(annotation->lines);
    g_array_unref(annotation->coverage);
    g_free(annotation);
}

char *annotation_line(const Annotation *annotation, guint position)
{
    return text_printable(annotation->lines[position], -1, MAX_COLUMNS);
}

/* As gcov writes it: "#####" marks a line that never ran, and "*" one that ran only in part. */
static char *annotation_text(const Annotation *annotation)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < annotation->coverage->len; i++) {
        LineCoverage line = g_array_index(annotation->coverage, LineCoverage, i);
        g_autofree char *count =
            line.count > 0 ? g_strdup_printf("%.0f%s", line.count, line.is_partly ? "*" : "")
                           : g_strdup(line.count == 0 ? "#####" : "-");
        g_autofree char *code = annotation_line(annotation, i);
        g_string_append_printf(text, "%9s:%5u:%s\n", count, i + 1, code);
    }
    return g_string_free(text, false);
}

static int by_lines_missed(const void *left, const void *right)
{
    const Annotation *a = *(const Annotation *const *)left;
    const Annotation *b = *(const Annotation *const *)right;
    return (b->total - b->covered) - (a->total - a->covered);
}

GPtrArray *annotations_take(const Step *step)
{
    GPtrArray *annotations = g_ptr_array_new_with_free_func((GDestroyNotify)annotation_free);
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    g_autoptr(Folder) measured = step_recorded(step, NODE_MEASURE, "public/coverage", NULL);
    g_autoptr(GString) lcov =
        checkout && measured ? folder_read(measured, "lcov.info", MAX_LCOV_BYTES, NULL) : NULL;
    g_auto(GStrv) records = g_strsplit(lcov ? lcov->str : "", "end_of_record\n", 0);

    size_t room = MAX_TOTAL_SOURCE_BYTES;
    for (char **record = records; *record && g_str_has_prefix(*record, "SF:"); record++) {
        const char *name = *record + strlen("SF:");
        g_autofree char *file = g_strndup(name, strcspn(name, "\n"));
        /* The name is the sandbox's word, and becomes part of a path that is written. */
        bool is_plain = !g_regex_match_simple("(^|/)\\.\\.(/|$)", file, G_REGEX_RAW, 0);
        g_autoptr(GString) source = is_plain ? folder_read(checkout, file, room, NULL) : NULL;
        if (!source)
            continue;
        room -= source->len;
        g_ptr_array_add(annotations, annotation_new(file, source->str, *record));
    }
    g_ptr_array_sort(annotations, by_lines_missed);
    return annotations;
}

bool annotations_publish(const GPtrArray *annotations, const Step *step, GError **error)
{
    for (guint i = 0; i < annotations->len; i++) {
        const Annotation *annotation = annotations->pdata[i];
        g_autofree char *name = filename_bytes(annotation->file);
        g_autofree char *path = g_strconcat("coverage/annotated/", name, ".txt", NULL);
        g_autofree char *text = annotation_text(annotation);
        if (!folder_write_text(step->public, path, text, error))
            return false;
    }
    return true;
}

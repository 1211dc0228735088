#include "agent/diff.h"

#include <string.h>

#define CONTEXT_LINES 3
/* Past this, the lines between the first and the last change count as all changed. */
#define MAX_TABLE_CELLS (4 << 20)

typedef struct {
    const char *start;
    size_t length; /* with its newline */
    char mark;     /* ' ', '-' or '+' */
} Line;

static GArray *split(const GString *text)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    for (const char *at = text->str, *end = at + text->len; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        Line line = {at, (size_t)((newline ? newline + 1 : end) - at)};
        g_array_append_val(lines, line);
        at += line.length;
    }
    return lines;
}

static bool same(const Line *one, const Line *other)
{
    return one->length == other->length && memcmp(one->start, other->start, one->length) == 0;
}

static void add(GArray *script, Line line, char mark)
{
    line.mark = mark;
    g_array_append_val(script, line);
}

/* By the longest common subsequence. */
static void align(GArray *script, const Line *old, size_t olds, const Line *new, size_t news)
{
    size_t width = news + 1;
    g_autofree int *common =
        (olds + 1) * width <= MAX_TABLE_CELLS ? g_new0(int, (olds + 1) * width) : NULL;
    for (size_t i = olds; common && i-- > 0;) {
        for (size_t j = news; j-- > 0;) {
            int *cell = &common[i * width + j];
            *cell = same(&old[i], &new[j]) ? cell[width + 1] + 1 : MAX(cell[width], cell[1]);
        }
    }
    for (size_t i = 0, j = 0; i < olds || j < news;) {
        bool has_both = common && i < olds && j < news;
        if (has_both && same(&old[i], &new[j])) {
            add(script, old[i++], ' ');
            j++;
        } else if (has_both ? common[(i + 1) * width + j] >= common[i * width + j + 1] : i < olds) {
            add(script, old[i++], '-');
        } else {
            add(script, new[j++], '+');
        }
    }
}

/* Every line of both texts, marked. */
static GArray *edit_script(const GString *before, const GString *after)
{
    g_autoptr(GArray) old_lines = split(before);
    g_autoptr(GArray) new_lines = split(after);
    const Line *old = (Line *)old_lines->data, *new = (Line *)new_lines->data;
    size_t olds = old_lines->len, news = new_lines->len, head = 0, tail = 0;
    while (head < MIN(olds, news) && same(&old[head], &new[head]))
        head++;
    while (head + tail < MIN(olds, news) && same(&old[olds - 1 - tail], &new[news - 1 - tail]))
        tail++;

    GArray *script = g_array_new(false, false, sizeof(Line));
    for (size_t i = 0; i < head; i++)
        add(script, old[i], ' ');
    align(script, olds ? old + head : NULL, olds - head - tail, news ? new + head : NULL,
          news - head - tail);
    for (size_t i = olds - tail; i < olds; i++)
        add(script, old[i], ' ');
    return script;
}

static void append_range(GString *patch, const Line *script, int from, int to, char side)
{
    int earlier = 0, count = 0;
    for (int i = 0; i < to; i++)
        *(i < from ? &earlier : &count) += script[i].mark == ' ' || script[i].mark == side;
    g_string_append_printf(patch, " %c%d,%d", side, earlier + (count > 0), count);
}

static void append_hunk(GString *patch, const Line *script, int from, int to)
{
    g_string_append(patch, "@@");
    append_range(patch, script, from, to, '-');
    append_range(patch, script, from, to, '+');
    g_string_append(patch, " @@\n");
    for (const Line *line = script + from; line < script + to; line++) {
        g_string_append_c(patch, line->mark);
        g_string_append_len(patch, line->start, (gssize)line->length);
        if (line->start[line->length - 1] != '\n')
            g_string_append(patch, "\n\\ No newline at end of file\n");
    }
}

/* As Git writes it: in C's quotes if it has a byte that is not plain ASCII text. */
static void append_name(GString *patch, const char *mark, const char *side, const char *path)
{
    g_autofree char *quoted = path ? g_strescape(path, NULL) : NULL;
    if (!path)
        g_string_append_printf(patch, "%s /dev/null\n", mark);
    else if (!g_str_equal(quoted, path))
        g_string_append_printf(patch, "%s \"%s/%s\"\n", mark, side, quoted);
    else /* Only a tab tells where a name with a space ends. */
        g_string_append_printf(patch, "%s %s/%s%s\n", mark, side, path,
                               strchr(path, ' ') ? "\t" : "");
}

void diff_append(GString *patch, const char *path, const GString *before, const GString *after)
{
    const char *old_path = before ? path : NULL, *new_path = after ? path : NULL;
    g_autoptr(GString) nothing = g_string_new(NULL);
    before = before ? before : nothing;
    after = after ? after : nothing;
    if (g_string_equal(before, after))
        return;
    append_name(patch, "---", "a", old_path);
    append_name(patch, "+++", "b", new_path);

    g_autoptr(GArray) lines = edit_script(before, after);
    const Line *script = (Line *)lines->data;
    int count = (int)lines->len;
    for (int first = 0; first < count; first++) {
        if (script[first].mark == ' ')
            continue;
        int last = first;
        for (int i = first; i < count && i <= last + 2 * CONTEXT_LINES + 1; i++)
            last = script[i].mark == ' ' ? last : i;
        append_hunk(patch, script, MAX(first - CONTEXT_LINES, 0),
                    MIN(last + CONTEXT_LINES + 1, count));
        first = last;
    }
}

int diff_follow_line(const GString *before, const GString *after, int line)
{
    g_autoptr(GArray) script = edit_script(before, after);
    int old = 0, new = 0;
    for (guint i = 0; i < script->len; i++) {
        char mark = g_array_index(script, Line, i).mark;
        old += mark != '+';
        if (old == line && mark != '+')
            return new + 1;
        new += mark != '-';
    }
    return line;
}

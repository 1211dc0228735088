/* A file, a block of it and the block's replacement, separated by form feeds. */
#include "support/fuzz.h"

#include "agent/diff.h"
#include "agent/hunk.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_NEWLINE "\\ No newline at end of file\n"

static const char *after_line(const char *at)
{
    const char *newline = strchr(at, '\n');
    return newline ? newline + 1 : at + strlen(at);
}

/* Reads " -12,3" as the lines before the range, and those in it. */
static void read_range(char **at, long *earlier, long *count)
{
    long first = strtol(*at + strlen(" -"), at, 10);
    *count = strtol(*at + strlen(","), at, 10);
    *earlier = first - (*count > 0);
}

/* Applies the diff as a strict `patch` would, with every number and every line of context. */
static void check_diff(const GString *before, const GString *after)
{
    g_autoptr(GString) diff = g_string_new(NULL);
    diff_append(diff, "file", before, after);
    g_autoptr(GString) result = g_string_new(NULL);
    const char *old = before->str, *at = after_line(after_line(diff->str));
    for (long olds = 0, news = 0; *at;) {
        g_assert_true(g_str_has_prefix(at, "@@ -"));
        long old_start = 0, old_count = 0, new_start = 0, new_count = 0;
        char *header = (char *)at + strlen("@@");
        read_range(&header, &old_start, &old_count);
        read_range(&header, &new_start, &new_count);
        for (; olds < old_start; olds++, news++, old = after_line(old))
            g_string_append_len(result, old, after_line(old) - old);
        g_assert_true(olds == old_start && news == new_start);

        for (at = after_line(at); *at && *at != '@';) {
            const char *next = after_line(at);
            bool is_last = g_str_has_prefix(next, NO_NEWLINE);
            gssize length = next - at - 1 - is_last;
            if (*at != '+') {
                g_assert_cmpmem(old, after_line(old) - old, at + 1, length);
                old += length;
                olds++;
            }
            if (*at != '-') {
                g_string_append_len(result, at + 1, length);
                news++;
            }
            at = is_last ? after_line(next) : next;
        }
        g_assert_true(olds == old_start + old_count && news == new_start + new_count);
    }
    g_assert_cmpstr(g_string_append(result, old)->str, ==, after->str);
    if (*after_line(before->str))
        g_assert_cmpint(diff_follow_line(before, after, 1), <=, diff_follow_line(before, after, 2));
}

/* NULL if the block is refused, which must change nothing. */
static GString *patched(const char *text, const char *old, const char *new)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) file = g_string_new(text);
    if (fuzz_accepted(hunk_apply(file, old, new, &error), &error))
        return g_steal_pointer(&file);
    g_assert_cmpstr(file->str, ==, text);
    return NULL;
}

static char *as_on_windows(const char *text)
{
    GString *saved = g_string_append(g_string_new(BYTE_ORDER_MARK), text);
    g_string_replace(saved, "\n", "\r\n", 0);
    return g_string_free(saved, false);
}

/* A hunk is a plain replacement of the only occurrence, in the file's encoding and line endings. */
static void check_plain_hunk(const char *text, const char *old, const char *new,
                             const GString *after)
{
    g_autofree char *old_bytes = text_encode_like(old, text);
    g_autofree char *new_bytes = text_encode_like(new, text);
    const char *found = *old && old_bytes && new_bytes ? strstr(text, old_bytes) : NULL;
    g_assert_cmpint(after != NULL, ==, found && !strstr(found + 1, old_bytes));
    if (!found || !after)
        return;
    g_autofree char *expected = g_strdup_printf("%.*s%s%s", (int)(found - text), text, new_bytes,
                                                found + strlen(old_bytes));
    g_assert_cmpstr(after->str, ==, expected);

    g_autofree char *windows_text = as_on_windows(text);
    g_autofree char *windows_expected = as_on_windows(expected);
    g_autoptr(GString) windows_after = patched(windows_text, old, new);
    g_assert_nonnull(windows_after);
    if (windows_after && strchr(text, '\n'))
        g_assert_cmpstr(windows_after->str, ==, windows_expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = fuzz_text(data, size);
    g_auto(GStrv) parts = g_strsplit(input, "\f", 3);
    if (g_strv_length(parts) < 3)
        return 0;
    g_autoptr(GString) before = g_string_new(parts[0]);
    /* Blocks come out of JSON, so they are UTF-8 whatever the file is. */
    g_autofree char *old = text_decode(parts[1]);
    g_autofree char *new = text_decode(parts[2]);
    g_autoptr(GString) after = patched(parts[0], old, new);
    if (!strchr(input, '\r') && !g_str_has_prefix(input, BYTE_ORDER_MARK))
        check_plain_hunk(parts[0], old, new, after);
    g_autoptr(GString) rewritten = g_string_new(parts[2]);
    check_diff(before, after ? after : rewritten);
    return 0;
}

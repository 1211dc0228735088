#include "planner/mining/encodings.h"

#include <gio/gio.h>
#include <string.h>

static void from_base64(GString *bytes, const char *text)
{
    size_t size = 0;
    g_autofree guchar *decoded = g_base64_decode(text, &size);
    g_string_append_len(bytes, (const char *)decoded, (gssize)size);
}

/* A line's first character gives its length. Editors strip the spaces that may end it. */
static void from_uu_line(GString *bytes, const char *line)
{
    size_t length = strcspn(line, "\r\n");
    size_t wanted = length ? (size_t)(line[0] - ' ') & 0x3F : 0;
    guint32 bits = 0;
    for (size_t at = 1, count = 0; wanted; at++) {
        bits = bits << 6 | (at < length ? (guint32)(line[at] - ' ') & 0x3F : 0);
        if ((count += 6) >= 8) {
            g_string_append_c(bytes, (char)(bits >> (count -= 8)));
            wanted--;
        }
    }
}

static void from_uu(GString *bytes, const char *text)
{
    g_autoptr(GRegex) frame =
        g_regex_new("begin(-base64)? [0-7]+ [^\\n]*\\n", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (!g_regex_match(frame, text, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
        return;
    if (g_match_info_get_match_count(match) > 1) {
        g_autofree char *body = g_strdup(text + end);
        char *last = strstr(body, "\n====");
        body[last ? (size_t)(last - body) : strlen(body)] = '\0';
        from_base64(bytes, body);
        return;
    }
    for (const char *line = text + end; *line && !g_str_has_prefix(line, "end");) {
        from_uu_line(bytes, line);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
}

static void from_hex(GString *bytes, const char *text)
{
    for (const char *at = text; *(at += strspn(at, " \t\r\n")); at += 2) {
        if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1])) {
            g_string_truncate(bytes, at[1] ? 0 : bytes->len);
            return;
        }
        g_string_append_c(bytes,
                          (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1])));
    }
}

static void from_gzip(GString *bytes, const GString *file, size_t limit)
{
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    size_t read = 0;
    size_t written = 0;
    g_string_set_size(bytes, limit);
    g_converter_convert(G_CONVERTER(gzip), file->str, file->len, bytes->str, limit,
                        G_CONVERTER_NO_FLAGS, &read, &written, NULL);
    g_string_truncate(bytes, written);
}

GString *encodings_decode(const GString *file, const char *extension, size_t limit)
{
    GString *bytes = g_string_new(NULL);
    const char *text = file->str + (g_str_has_prefix(file->str, "\xEF\xBB\xBF") ? 3 : 0);
    if (g_ascii_strcasecmp(extension, "gz") == 0)
        from_gzip(bytes, file, limit);
    else if (g_ascii_strcasecmp(extension, "hex") == 0)
        from_hex(bytes, text);
    else if (g_ascii_tolower(*extension) == 'u')
        from_uu(bytes, text);
    else
        from_base64(bytes, text);
    return g_string_truncate(bytes, limit);
}

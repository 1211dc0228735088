#include "base/text.h"

#include <string.h>

#define MAX_COMPARED_BYTES 200
#include <sys/random.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LATIN_1 "ISO-8859-1"
#define MAX_SECONDS (366.0 * 24 * 3600)

int text_index(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

size_t text_distance(const char *one, const char *other)
{
    size_t width = MIN(strlen(other), MAX_COMPARED_BYTES);
    size_t row[MAX_COMPARED_BYTES + 1];
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; one[i] && i < MAX_COMPARED_BYTES; i++) {
        if (one[i] == '*') {
            for (size_t j = 1; j <= width; j++)
                row[j] = MIN(row[j], row[j - 1]);
            continue;
        }
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            bool fits = one[i] == '?' || g_ascii_tolower(one[i]) == g_ascii_tolower(other[j - 1]);
            size_t replaced = diagonal + !fits;
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *name, const char *const *words)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (; *words; words++) {
        size_t apart = **words ? text_distance(name, *words) : G_MAXSIZE;
        /* A tie goes by the alphabet, so that the order of the list does not matter. */
        if (apart < least || (apart == least && nearest && strcmp(*words, nearest) < 0)) {
            nearest = *words;
            least = apart;
        }
    }
    return nearest;
}

int text_compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *text_capture(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *text_printable(const char *bytes, gssize length, size_t max_characters)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    GString *text = g_string_new(NULL);
    const char *at = valid;
    for (size_t count = 0; *at && count < max_characters; count++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t' || !g_unichar_iscntrl(character))
            g_string_append_unichar(text, character);
        else if (character != '\r')
            g_string_append(text, "\uFFFD");
    }
    if (*at)
        g_string_append(text, "…");
    return g_string_free(text, false);
}

char *text_tail(const char *bytes, size_t size, size_t max_bytes)
{
    size_t kept = MIN(size, max_bytes);
    return text_printable(bytes + size - kept, (gssize)kept, G_MAXSIZE);
}

char *text_dump(const char *bytes, size_t size)
{
    const size_t width = 16;
    GString *dump = g_string_new(NULL);
    for (size_t start = 0; start < MIN(size, TEXT_DUMP_BYTES); start += width) {
        g_string_append_printf(dump, "%04zx ", start);
        for (size_t i = start; i < start + width; i++) {
            if (i < size)
                g_string_append_printf(dump, " %02x", (guchar)bytes[i]);
            else
                g_string_append(dump, "   ");
        }
        g_string_append(dump, "  ");
        for (size_t i = start; i < start + width && i < size; i++)
            g_string_append_c(dump, g_ascii_isprint(bytes[i]) ? bytes[i] : '.');
        g_string_append_c(dump, '\n');
    }
    return g_string_free(dump, false);
}

const char *text_after_mark(const char *text)
{
    return text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

char *text_decode(const char *source)
{
    source = text_after_mark(source);
    char *text = g_utf8_validate(source, -1, NULL)
                     ? NULL
                     : g_convert(source, -1, "UTF-8", LATIN_1, NULL, NULL, NULL);
    return text ? text : g_strdup(source);
}

char *text_encode_like(const char *text, const char *source)
{
    if (g_str_is_ascii(text) || g_utf8_validate(source, -1, NULL))
        return g_strdup(text);
    return g_convert(text, -1, LATIN_1, "UTF-8", NULL, NULL, NULL);
}

GStrv text_lines(const char *text)
{
    return g_regex_split_simple("\r\n|\r|\n", text_after_mark(text), G_REGEX_RAW, 0);
}

static const char *value_named(const char *const *pairs, const char *name)
{
    for (; pairs[0]; pairs += 2) {
        if (g_str_equal(pairs[0], name))
            return pairs[1];
    }
    return NULL;
}

char *text_expand(const char *template, const char *const *names_and_values, GError **error)
{
    g_autoptr(GRegex) variable = g_regex_new("\\{\\{(\\w+)\\}\\}", G_REGEX_RAW, 0, NULL);
    /* Splitting on a group leaves literal text at even positions and names at odd ones. */
    g_auto(GStrv) parts = g_regex_split(variable, template, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; parts[i]; i++) {
        const char *part = i % 2 ? value_named(names_and_values, parts[i]) : parts[i];
        if (!part) {
            fail(error, FAULT_INVALID, "the template uses the unknown variable {{%s}}", parts[i]);
            return NULL;
        }
        g_string_append(text, part);
    }
    return g_string_free(g_steal_pointer(&text), false);
}

char *text_mask_credentials(const char *text)
{
    /* To the URL's last "@", since a careless password may hold "/" or "@" itself. */
    g_autoptr(GRegex) credentials =
        g_regex_new("://(?:(?!://)[^" RAW_SPACE "])*@", G_REGEX_RAW, 0, NULL);
    char *masked = g_regex_replace_literal(credentials, text, -1, 0, "://***@", 0, NULL);
    return masked ? masked : g_strdup("***");
}

bool text_to_seconds(const char *text, double *seconds, GError **error)
{
    static const double unit_seconds[] = {1, 1, 60, 3600};
    if (!g_regex_match_simple("^\\d+(\\.\\d+)?[smh]?\\z", text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail(error, FAULT_INVALID,
                    "\"%s\" is not a time; give seconds, or a number with s, m or h, such as 10m",
                    text);
    char *unit = NULL;
    double amount = g_ascii_strtod(text, &unit);
    *seconds = amount * unit_seconds[MAX(text_index(STRINGS("", "s", "m", "h"), unit), 0)];
    if (*seconds > MAX_SECONDS)
        return fail(error, FAULT_INVALID, "\"%s\" is more than a year; give 0 for no limit", text);
    return true;
}

char *text_from_seconds(double seconds)
{
    return seconds < 1 ? g_strdup_printf("%dms", (int)(seconds * 1000))
                       : g_strdup_printf("%.2fs", seconds);
}

char *text_from_unix_time(double seconds)
{
    g_autoptr(GDateTime) whole = g_date_time_new_from_unix_utc((gint64)seconds);
    g_autofree char *text = g_date_time_format(whole, "%FT%T");
    int micros = (int)((seconds - (double)(gint64)seconds) * G_USEC_PER_SEC);
    return g_strdup_printf("%s.%06d+00:00", text, micros);
}

char *text_random_id(void)
{
    guint64 bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        g_error("the kernel gives no random numbers");
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", bits[0],
                           bits[1]);
}

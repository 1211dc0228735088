#include "base/filename.h"

#include <string.h>

#define SPELLING_LENGTH 4
#define CODE_UNIT_LENGTH 6

/* The byte that is spelled here, or 0. */
static guchar spelled_at(const char *at)
{
    if (!g_str_has_prefix(at, "\\x") || strspn(at + 2, "0123456789ABCDEF") < 2)
        return 0;
    guchar byte = (guchar)(g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3]));
    return byte < ' ' || byte == '\\' || byte >= 0x80 ? byte : 0;
}

typedef enum {
    ONLY_STRAYS,
    WITH_CONTROLS,
    WITH_LOOKALIKES
} Extent;

static char *spell(const char *bytes, Extent extent)
{
    GString *text = g_string_new(NULL);
    for (const char *at = bytes, *stray = NULL; *at; at++) {
        if (!stray || at > stray)
            g_utf8_validate(at, -1, &stray);
        if (at == stray || (extent == WITH_CONTROLS && (guchar)*at < ' ') ||
            (extent == WITH_LOOKALIKES && spelled_at(at)))
            g_string_append_printf(text, "\\x%02X", (guchar)*at);
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, false);
}

char *filename_spell(const char *bytes)
{
    return g_utf8_validate(bytes, -1, NULL) ? g_strdup(bytes) : spell(bytes, ONLY_STRAYS);
}

char *filename_spell_line(const char *bytes)
{
    return spell(bytes, WITH_CONTROLS);
}

char *filename_spell_exactly(const char *bytes)
{
    return spell(bytes, WITH_LOOKALIKES);
}

char *filename_bytes(const char *spelled)
{
    GString *bytes = g_string_new(NULL);
    for (const char *at = spelled; *at;) {
        guchar byte = spelled_at(at);
        g_string_append_c(bytes, byte ? (char)byte : *at);
        at += byte ? SPELLING_LENGTH : 1;
    }
    return g_string_free(bytes, false);
}

/* The code unit of a \u escape, or 0. */
static unsigned code_unit_at(const char *at, const char *end)
{
    if (end - at < CODE_UNIT_LENGTH || at[0] != '\\' || at[1] != 'u')
        return 0;
    char digits[] = {at[2], at[3], at[4], at[5], '\0'};
    return (unsigned)g_ascii_strtoull(digits, NULL, 16);
}

GString *filename_respell_json(const char *json, size_t size)
{
    GString *text = g_string_sized_new(size);
    const char *at = json, *end = json + size;
    for (const char *escape; (escape = memchr(at, '\\', (size_t)(end - at)));) {
        unsigned unit = code_unit_at(escape, end);
        bool is_stray = unit >= 0xDC80 && unit <= 0xDCFF;
        bool opens_pair = unit >= 0xD800 && unit <= 0xDBFF;
        gssize length = opens_pair ? 2 * CODE_UNIT_LENGTH : is_stray ? CODE_UNIT_LENGTH : 2;
        const char *next = escape + MIN(length, end - escape);
        g_string_append_len(text, at, (is_stray ? escape : next) - at);
        if (is_stray)
            g_string_append_printf(text, "\\\\x%02X", unit & 0xFF);
        at = next;
    }
    return g_string_append_len(text, at, end - at);
}

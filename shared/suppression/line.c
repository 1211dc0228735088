#include "suppression/line.h"

#include "base/text.h"
#include "kind/kind.h"

#include <string.h>

#define DIGITS "-[0-9a-f]{8}(?![\\w-])"
#define WORD "(?<kind>[\\w*?-]+)"
#define FILE_NAME "(?<file>[^()]+?\\.[\\w+]+)(?::\\d+)*"
#define TITLE "^# [a-z-]+ in `[^`]+`$"
/* The log follows a crash's function with its line and its callers. */
#define REST_OF_SIGNATURE "(?::\\d+)?(?: < .*)?$"

/* What Sherpa prints after "KIND in ". */
#define PRINTED_PLACE                \
    "(?<place>.+?)(?: \\(" FILE_NAME \
    "\\)(?:[,.:; ].*)?| (?:at )?(?<where>\\S+\\.[\\w+]+):\\d+(?:,.*)?)$"

/* The first that fits applies. {{kinds}} keeps a job's folder, NAME-DIGITS, from passing for an id.
 */
static const char *const forms[] = {
    /* A word with neither a wildcard nor an id's digits is a slip, which would match nothing. */
    "^(?<id>[\\w-]+" DIGITS "|[\\w-]*[*?][\\w*?-]*)$",
    "(?:\\bfindings/|\\bFinding:? )(?<id>[\\w-]+" DIGITS ")",
    "^" WORD "\\s+in\\s+" PRINTED_PLACE,
    "^" WORD "\\s+in\\s+(?<place>[^#\\s].*?)(?:, (?:severity|in the baseline).*)?$",
    "(?<![\\w-])(?<id>(?:{{kinds}})" DIGITS ")",
    "(?<![\\w-])(?<kind>{{kinds}}) in " PRINTED_PLACE,
    "(?<![\\w-])(?<kind>{{kinds}}) in (?<place>.+?)(?:[;.]|[;,] (?![^<]*>).*)?$",
    /* The console's list, and a sanitizer's last line. */
    "(?<![\\w-])(?<kind>{{kinds}}) (?<place>\\S+) (?<where>\\S+\\.[\\w+]+):\\d+$",
    "^SUMMARY: \\w+: (?<kind>{{kinds}}) \\S+ in (?<place>.+?)(?:\\([^()]*\\)(?: const)?)?$",
};

static void *compile_forms(void *unused G_GNUC_UNUSED)
{
    g_auto(GStrv) names = kind_names(true);
    g_autofree char *kinds = g_strjoinv("|", names);
    GRegex **compiled = g_new(GRegex *, G_N_ELEMENTS(forms));
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GString) pattern = g_string_new(forms[i]);
        g_string_replace(pattern, "{{kinds}}", kinds, 0);
        compiled[i] = g_regex_new(pattern->str, G_REGEX_CASELESS, 0, NULL);
    }
    return (void *)compiled;
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* Without its comment, and what a terminal, Markdown or a browser has added. */
static char *plain_text(const char *line)
{
    g_autofree char *colourless = replace(line, "\\e\\[[\\d;]*[mK]", "");
    g_autofree char *spaced = g_strstrip(replace(colourless, "[\\t\\x{a0}]", " "));
    g_autofree char *bare = replace(spaced, "\\s+#.*|`", "");
    if (!g_str_has_prefix(bare, "**"))
        return g_steal_pointer(&bare);
    g_autofree char *unescaped = replace(bare, "\\\\(.)", "\\1");
    return replace(unescaped, "&lt;", "<");
}

static char *group(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

bool suppression_is_comment(const char *line)
{
    return *line == '#' && !g_regex_match_simple(TITLE, line, 0, 0);
}

bool suppression_parse(const char *line, Suppression *suppression)
{
    static GOnce once = G_ONCE_INIT;
    GRegex **compiled = (GRegex **)g_once(&once, compile_forms, NULL);
    g_autofree char *text = plain_text(line);
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !suppression_is_comment(line); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(compiled[i], text, 0, &match))
            continue;
        char *file = group(match, "file");
        g_autofree char *place = group(match, "place");
        *suppression = (Suppression){group(match, "id"), group(match, "kind"),
                                     place ? replace(place, REST_OF_SIGNATURE, "") : NULL,
                                     file ? file : group(match, "where")};
        return true;
    }
    return false;
}

void suppression_clear(Suppression *suppression)
{
    g_clear_pointer(&suppression->id, g_free);
    g_clear_pointer(&suppression->kind, g_free);
    g_clear_pointer(&suppression->place, g_free);
    g_clear_pointer(&suppression->file, g_free);
}

static bool fits_in_any_case(const char *pattern, const char *text)
{
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *lower_text = g_ascii_strdown(text, -1);
    return g_pattern_match_simple(lower_pattern, lower_text);
}

/* A fingerprint counts only when it is given in full: "access-*" is no kind of bug. */
static bool names(const char *pattern, const Json *finding)
{
    for (const char *const *key = STRINGS("fingerprints", "aliases"); *key; key++) {
        json_each (name, json_get(finding, *key)) {
            bool is_id = g_str_has_prefix(json_text(name), json_get_text(finding, "kind"));
            if (is_id ? fits_in_any_case(pattern, json_text(name))
                      : g_ascii_strcasecmp(pattern, json_text(name)) == 0)
                return true;
        }
    }
    return fits_in_any_case(pattern, json_get_text(finding, "id"));
}

bool suppression_covers(const Suppression *suppression, const Json *finding)
{
    if (suppression->id)
        return names(suppression->id, finding);
    const char *file = json_get_text(finding, "file");
    return fits_in_any_case(suppression->kind, json_get_text(finding, "kind")) &&
           (!suppression->file || g_pattern_match_simple(suppression->file, file)) &&
           (g_pattern_match_simple(suppression->place, json_get_text(finding, "function")) ||
            g_pattern_match_simple(suppression->place, file));
}

char *suppression_text(const Suppression *suppression)
{
    if (suppression->id)
        return g_ascii_strdown(suppression->id, -1);
    g_autofree char *kind = g_ascii_strdown(suppression->kind, -1);
    return suppression->file
               ? g_strdup_printf("%s in %s (%s)", kind, suppression->place, suppression->file)
               : g_strdup_printf("%s in %s", kind, suppression->place);
}

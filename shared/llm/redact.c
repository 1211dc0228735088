#include "llm/redact.h"

#include "base/text.h"

#include <string.h>

#define MIN_KEY_BYTES 8

/* Where an alternative has \K, what comes before it stays. */
static const char shapes[] =
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\\w\\s+/=:,\\\\\"]*+(?:-----END [A-Z ]{0,40}-----)?"
    "|\\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AIza)(?=[\\w-]{0,64}\\d)[\\w-]{20,}+"
    "|\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b"
    "|\\beyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]++"
    "|\\b(?:Bearer|Basic) \\K(?=[\\w.~+/=-]{0,64}\\d)[\\w.~+/=-]{16,}+"
    "|://[^" RAW_SPACE "/:@]{1,200}+:\\K[^" RAW_SPACE "/@]{1,200}+(?=@)"
    "|(?i:api[_-]?key|secret|passw(?:or)?d|token)\\w{0,20}+[\"']? ?[:=] ?[\"']\\K"
    "(?=[\\w.~+/=-]{0,64}\\d)[\\w.~+/=-]{12,}+(?=[\"'])"
    "|(?:API_KEY|SECRET|PASSWORD|TOKEN)[A-Z_]{0,20}+=\\K[\\w.~+/=-]{8,}+";

static const GRegex *credential(void)
{
    static GRegex *compiled;
    if (g_once_init_enter(&compiled))
        g_once_init_leave(&compiled, g_regex_new(shapes, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    return compiled;
}

static gboolean blank_out(const GMatchInfo *match, GString *result, void *context G_GNUC_UNUSED)
{
    g_autofree char *secret = g_match_info_fetch(match, 0);
    g_string_append(result, REDACTED);
    for (const char *at = secret; (at = strchr(at, '\n')); at++)
        g_string_append_c(result, '\n');
    return false;
}

bool redact_finds_key(const char *bytes, size_t size, const char *key)
{
    return strlen(key) >= MIN_KEY_BYTES && memmem(bytes, size, key, strlen(key));
}

char *redact(const char *bytes, gssize length, const char *key, size_t max_characters)
{
    g_autofree char *printable = text_printable(bytes, length, G_MAXSIZE);
    g_autoptr(GString) text = g_string_new(printable);
    if (redact_finds_key(text->str, text->len, key))
        g_string_replace(text, key, REDACTED, 0);
    g_autofree char *clean =
        g_regex_replace_eval(credential(), text->str, -1, 0, 0, blank_out, NULL, NULL);
    if (!clean)
        return g_strdup(REDACTED);
    return strlen(clean) <= max_characters ? g_steal_pointer(&clean)
                                           : text_printable(clean, -1, max_characters);
}

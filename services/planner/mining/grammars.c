#include "planner/mining/grammars.h"

#include "planner/mining/keywords.h"
#include "planner/mining/lexer.h"

#include <string.h>

#define MAX_FILES 32
#define MAX_FILE_BYTES (128 << 10)

#define LEX_EXTENSIONS "l ll lex"
#define GRAMMAR_EXTENSIONS LEX_EXTENSIONS " y yy re re2c rl gperf"

static void add_word(GPtrArray *words, const char *text, size_t length)
{
    GString *word = g_string_new(NULL);
    lexer_unescape(word, text, length);
    g_ptr_array_add(words, word);
}

/* These languages quote words in either way. A quote within [...] is one of a set of characters. */
static void add_quoted(GPtrArray *words, const char *line)
{
    for (const char *at = line; *(at += strcspn(at, "\"'[\\"));) {
        int closing = *at == '[' ? ']' : *at;
        const char *end = at + 1;
        while (closing != '\\' && *end && *end != closing)
            end += *end == '\\' && end[1] ? 2 : 1;
        if (!*end)
            return;
        if (closing == '"' || closing == '\'')
            add_word(words, at + 1, (size_t)(end - at - 1));
        at = end + 1;
    }
}

/* Lex needs no quotes, and has a word in any letter case as [Oo][Nn]. */
static void add_pattern(GPtrArray *words, const char *pattern)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = pattern;; at++) {
        if (at[0] == '[' && g_ascii_isalpha(at[1]) &&
            g_ascii_tolower(at[1]) == g_ascii_tolower(at[2]) && at[3] == ']') {
            g_string_append_c(word, g_ascii_tolower(at[1]));
            at += 3;
        } else if (g_ascii_isalnum(*at) || *at == '_' || *at == '@') {
            g_string_append_c(word, *at);
        } else {
            add_word(words, word->str, word->len);
            g_string_truncate(word, 0);
            /* A set of characters, the name of a definition, or the name of a state. */
            if (*at == '[' || *at == '{' || *at == '<')
                at += strcspn(at, "]}>");
            else if (*at == '\\' && at[1])
                at++;
            if (!*at || g_ascii_isspace(*at))
                return;
        }
    }
}

/* Lines of %% divide a file into definitions, rules and plain code. */
static void read_grammar(GPtrArray *words, const Listed *file, const char *text)
{
    bool is_lex = listing_is(file, LEX_EXTENSIONS);
    bool is_gperf = listing_is(file, "gperf");
    int section = is_gperf && !strstr(text, "%%") ? 1 : 0;
    bool is_code = false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **each = lines; *each && section < 2; each++) {
        const char *line = *each;
        section += g_str_has_prefix(line, "%%") && line[2] != '{';
        is_code = g_str_has_prefix(line, "%{") || (is_code && !g_str_has_prefix(line, "%}"));
        if (is_code || g_str_has_prefix(line, "%option") ||
            strchr("#/*", line[strspn(line, " \t")]))
            continue;
        add_quoted(words, line);
        if (is_lex && section < 2 && !g_ascii_isspace(*line) && *line != '%') {
            const char *definition = line + strcspn(line, " \t");
            add_pattern(words, section ? line : definition + strspn(definition, " \t"));
        } else if (is_gperf && section == 1 && *line != '"' && *line != '%') {
            add_word(words, line, strcspn(line, ",\r"));
        }
    }
}

GPtrArray *grammars_gather(const Samples *samples)
{
    GPtrArray *words = listing_new_strings();
    for (guint i = 0, read = 0; i < samples->files->len && read < MAX_FILES; i++) {
        const Listed *file = samples->files->pdata[i];
        if (file->places || !listing_is(file, GRAMMAR_EXTENSIONS))
            continue;
        read++;
        g_autoptr(GString) text = listing_read(samples, file, MAX_FILE_BYTES);
        read_grammar(words, file, text->str);
    }
    return words;
}

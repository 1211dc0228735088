#include "planner/synthesize/dictionary.h"

#include "planner/mining/grammars.h"
#include "planner/mining/keywords.h"
#include "planner/mining/lexer.h"
#include "planner/mining/outline.h"

#include <string.h>

/* The fuzzer draws words evenly, so each that is no use makes the others rarer. */
#define MAX_WORDS 500
#define MAX_GRAMMAR_WORDS 150
#define MAX_RUNS 120
#define MAX_MAGIC 100
#define MAX_MARKERS 40
#define MIN_WORD_BYTES 2 /* the fuzzer finds single bytes unaided */
#define MAX_WORD_BYTES 32

/* Messages, formats and the names of its sources are what a library writes, not what it reads. */
#define OUTPUT "[a-z]{2} [A-Za-z']|%[-.*0-9lzh]*[sdiuxXgfc]\\b|\\w\\.[ch](c|pp)?\\b"

typedef struct {
    GString *text;
    GHashTable *lines;
    GRegex *output;
} Dictionary;

static char *line_of(const GString *word)
{
    GString *line = g_string_new("\"");
    for (size_t i = 0; i < word->len; i++) {
        char byte = word->str[i];
        if (g_ascii_isprint(byte) && byte != '"' && byte != '\\')
            g_string_append_c(line, byte);
        else
            g_string_append_printf(line, "\\x%02X", (unsigned char)byte);
    }
    return g_string_free(g_string_append(line, "\"\n"), false);
}

static void add_section(Dictionary *dictionary, const char *title, const GPtrArray *words,
                        guint most)
{
    guint before = g_hash_table_size(dictionary->lines);
    guint limit = MIN(MAX_WORDS, before + most);
    for (guint i = 0; i < words->len && g_hash_table_size(dictionary->lines) < limit; i++) {
        const GString *word = words->pdata[i];
        if (word->len < MIN_WORD_BYTES || word->len > MAX_WORD_BYTES ||
            g_regex_match(dictionary->output, word->str, 0, NULL))
            continue;
        char *line = line_of(word);
        if (!g_hash_table_add(dictionary->lines, line))
            continue;
        if (g_hash_table_size(dictionary->lines) == before + 1)
            g_string_append_printf(dictionary->text, "# %s\n", title);
        g_string_append(dictionary->text, line);
    }
}

static GPtrArray *literals_of(const Api *api)
{
    GPtrArray *words = listing_new_strings();
    for (guint i = 0; i < api->literals->len; i++) {
        GString *word = g_string_new(NULL);
        lexer_unescape(word, api->literals->pdata[i], strlen(api->literals->pdata[i]));
        g_ptr_array_add(words, word);
    }
    return words;
}

char *dictionary_write(const Samples *samples, const Api *api)
{
    g_autoptr(GPtrArray) of_grammars = grammars_gather(samples);
    g_auto(Keywords) keywords = {0};
    keywords_gather(&keywords, samples, api);
    g_autoptr(GPtrArray) literals = literals_of(api);

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) output = g_regex_new(OUTPUT, G_REGEX_RAW, 0, NULL);
    Dictionary dictionary = {text, lines, output};
    add_section(&dictionary, "Keywords of the library's grammars.", of_grammars, MAX_GRAMMAR_WORDS);
    add_section(&dictionary, "Characters that it lists or compares.", keywords.runs, MAX_RUNS);
    add_section(&dictionary, "Magic numbers, in both byte orders.", keywords.magic, MAX_MAGIC);
    add_section(&dictionary, "Markers of records.", keywords.markers, MAX_MARKERS);
    add_section(&dictionary, "Strings from its source.", literals, MAX_WORDS);
    g_autoptr(Outline) outline = outline_read(samples, api);
    if (text->len)
        outline_print(outline, text);
    return text->len ? g_strdup(text->str) : NULL;
}

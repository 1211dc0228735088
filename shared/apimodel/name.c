#include "apimodel/name.h"

#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Word;

static const char *const lists[] = {
#define WORDS(name, list) list,
#define PHRASE(name, pattern)
#include "apimodel/words.def"
};

static const char *const phrases[] = {
#define WORDS(name, list)
#define PHRASE(name, pattern) pattern,
#include "apimodel/words.def"
};

const char *name_unqualified(const char *name)
{
    const char *start = name;
    int depth = 0; /* within a template's arguments */
    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            start = at + 2;
        else if (depth == 0 && at[0] == '.' && at[1] != '.' && at > name && at[-1] != '.')
            start = at + 1;
    }
    return start;
}

const char *name_untagged(const char *name)
{
    return g_str_has_prefix(name, "struct ") ? name + strlen("struct ") : name;
}

void name_append_plain(GString *identifier, const char *wish, size_t max_bytes)
{
    for (; *wish && identifier->len < max_bytes; wish++) {
        if (g_ascii_isalnum(*wish))
            g_string_append_c(identifier, *wish);
        else if (!g_str_has_suffix(identifier->str, "_"))
            g_string_append_c(identifier, '_');
    }
}

bool name_is(const char *qualified, const char *name)
{
    if (!g_str_has_suffix(qualified, name))
        return false;
    size_t start = strlen(qualified) - strlen(name);
    return start == 0 || qualified[start - 1] == ':' || qualified[start - 1] == '.';
}

/* A hump is the capital of "parseText", or the last capital of "XMLText". */
static bool is_hump(const char *at)
{
    return g_ascii_isupper(*at) && (g_ascii_islower(at[-1]) || g_ascii_islower(at[1]));
}

/* The first word from `at` on; it is empty if there is none. */
static Word next_word(const char *at)
{
    while (*at && !g_ascii_isalpha(*at))
        at++;
    size_t length = *at ? 1 : 0;
    while (g_ascii_isalpha(at[length]) && !is_hump(at + length))
        length++;
    return (Word){at, length};
}

static bool matches(Word word, Word pattern)
{
    bool open_start = pattern.start[0] == '*';
    bool open_end = pattern.start[pattern.length - 1] == '*';
    size_t length = pattern.length - (open_start || open_end);
    if (word.length < length || (word.length > length && !open_start && !open_end))
        return false;
    const char *part = open_start ? word.start + word.length - length : word.start;
    return g_ascii_strncasecmp(part, pattern.start + open_start, length) == 0;
}

static bool is_listed(Word word, Words words)
{
    for (const char *at = lists[words]; *at; at += strspn(at, " ")) {
        Word pattern = {at, strcspn(at, " ")};
        if (matches(word, pattern))
            return true;
        at += pattern.length;
    }
    return false;
}

bool name_has(const char *name, Words words)
{
    for (Word word = next_word(name); word.length; word = next_word(word.start + word.length)) {
        if (is_listed(word, words))
            return true;
    }
    return false;
}

bool name_ends(const char *name, Words words)
{
    Word last = {name, 0};
    for (Word word = next_word(name); word.length; word = next_word(word.start + word.length))
        last = word;
    return last.length && is_listed(last, words);
}

int name_affinity(const char *one, const char *other)
{
    int shared = 0;
    while (one[shared] && g_ascii_tolower(one[shared]) == g_ascii_tolower(other[shared]))
        shared++;
    return shared;
}

int name_shared_words(const char *one, const char *other)
{
    int shared = 0;
    for (Word word = next_word(one); word.length; word = next_word(word.start + word.length)) {
        Word same = next_word(other);
        while (same.length && !matches(same, word))
            same = next_word(same.start + same.length);
        shared += same.length > 0;
    }
    return shared;
}

int name_kinship(const char *one, const char *other)
{
    enum {
        MAX_WORDS = 16
    };
    return MAX_WORDS * name_affinity(one, other) +
           MIN(name_shared_words(one, other), MAX_WORDS - 1);
}

bool comment_says(const char *comment, Phrase phrase)
{
    return *comment &&
           g_regex_match_simple(phrases[phrase], comment, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

#include "preferences/lexicon.h"

#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILES 500000
#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_DECLARATION_BYTES 2000

#define C_SUFFIX "(c|cc|cpp|cxx|c\\+\\+|h|hh|hpp|hxx|h\\+\\+|i|inc|inl|ipp|tcc|tpp|def|s|java)"
#define TEMPLATE_SUFFIX "\\.(in|cmake|dist|generic)$"
#define GRAMMAR_SUFFIX "\\.(y|yy|l|ll|rl|re|gperf)$"

/* A comment, a string, a character, "##", or a word with the "(" that may follow it. */
#define TOKEN                                                                                \
    "//[^\\n]*+|/\\*.*?(?:\\*/|\\z)|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"?|'(?:\\\\.|[^'\\\\\\n])'" \
    "|(##)|(\\w++)(\\s*+\\()?"

struct Lexicon {
    const Folder *root;
    GPtrArray *files;
    GHashTable *words;     /* it owns them, and the two below borrow */
    GHashTable *functions; /* from a word before "(" to a GString of what follows it */
    GHashTable *classes;
    bool pastes;     /* a macro joins words */
    bool is_partial; /* not all was read, so any name may be there */
};

static void free_string(void *string)
{
    g_string_free(string, true);
}

Lexicon *lexicon_new(const Folder *root)
{
    Lexicon *lexicon = g_new0(Lexicon, 1);
    lexicon->root = root;
    return lexicon;
}

void lexicon_free(Lexicon *lexicon)
{
    g_clear_pointer(&lexicon->files, g_ptr_array_unref);
    g_clear_pointer(&lexicon->functions, g_hash_table_unref);
    g_clear_pointer(&lexicon->classes, g_hash_table_unref);
    g_clear_pointer(&lexicon->words, g_hash_table_unref);
    g_free(lexicon);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool lexicon_is_source(const char *path)
{
    return matches("\\." C_SUFFIX "$", path);
}

static void add_products(GPtrArray *files, const char *path)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *stem = dot ? g_strndup(path, (size_t)(dot - path)) : NULL;
    if (matches(TEMPLATE_SUFFIX, path))
        g_ptr_array_add(files, g_strdup(stem));
    if (!matches(GRAMMAR_SUFFIX, path))
        return;
    for (const char *const *end = STRINGS(".c", ".cc", ".cpp", ".h", ".tab.c"); *end; end++)
        g_ptr_array_add(files, g_strconcat(stem, *end, NULL));
}

static TreeAction list_entry(const char *path, const struct stat *status, void *context,
                             GError **error G_GNUC_UNUSED)
{
    Lexicon *lexicon = context;
    if (S_ISDIR(status->st_mode)) {
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *attempts = g_build_filename(path, ATTEMPTS_ROOT, NULL);
        bool is_foreign = text_index(STRINGS(".git", ".hg", ".svn", ATTEMPTS_ROOT), name) >= 0 ||
                          folder_has_folder(lexicon->root, attempts);
        return is_foreign || faccessat(folder_fd(lexicon->root), path, R_OK | X_OK, AT_EACCESS) < 0
                   ? TREE_SKIP
                   : TREE_CONTINUE;
    }
    g_ptr_array_add(lexicon->files, g_strdup(path));
    add_products(lexicon->files, path);
    lexicon->is_partial = lexicon->files->len >= MAX_FILES;
    return lexicon->is_partial ? TREE_FINISH : TREE_CONTINUE;
}

const GPtrArray *lexicon_files(Lexicon *lexicon)
{
    if (!lexicon->files) {
        lexicon->files = g_ptr_array_new_with_free_func(g_free);
        if (!tree_walk(lexicon->root, list_entry, lexicon, NULL))
            lexicon->is_partial = true;
    }
    return lexicon->files;
}

/* What follows a type is taken for a declaration, whose words include the parameters' names. */
static void add_function(Lexicon *lexicon, char *name, const char *rest, bool follows_type)
{
    GString *known = g_hash_table_lookup(lexicon->functions, name);
    if (!known)
        g_hash_table_insert(lexicon->functions, name, known = g_string_new(NULL));
    size_t length = 0;
    while (length < MAX_DECLARATION_BYTES && !strchr(";{", rest[length]))
        length++;
    if (follows_type && known->len < 4 * (size_t)MAX_DECLARATION_BYTES)
        g_string_append_c(g_string_append_len(known, rest, (gssize)length), ' ');
}

static bool is_capitals(const char *word)
{
    return !word[strspn(word, G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static void scan(Lexicon *lexicon, const GRegex *token, const GString *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    const char *previous = "";
    int previous_end = 0;
    g_regex_match_full(token, text->str, (gssize)text->len, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int groups = g_match_info_get_match_count(match);
        int start = 0;
        int end = 0;
        lexicon->pastes |= groups == 2;
        if (groups < 3 || !g_match_info_fetch_pos(match, 2, &start, &end))
            continue;
        g_autofree char *fresh = g_strndup(text->str + start, (size_t)(end - start));
        char *word = g_hash_table_lookup(lexicon->words, fresh);
        if (!word)
            g_hash_table_add(lexicon->words, word = g_steal_pointer(&fresh));
        if (groups == 4) {
            size_t gap = strspn(text->str + previous_end, " \t\r\n*&:>)");
            bool follows_type = previous_end + (int)gap == start && strcmp(previous, "return") != 0;
            add_function(lexicon, word, text->str + end, follows_type);
        }
        /* An export macro may stand between the keyword and the name. */
        bool opens_class = g_strv_contains(STRINGS("class", "struct", "union"), previous);
        if (opens_class || (g_hash_table_contains(lexicon->classes, previous) &&
                            previous_end + 1 == start && is_capitals(previous)))
            g_hash_table_add(lexicon->classes, word);
        previous = word;
        previous_end = end;
    }
}

static void read_words(Lexicon *lexicon)
{
    if (lexicon->words)
        return;
    lexicon->words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lexicon->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_string);
    lexicon->classes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRegex) token = g_regex_new(TOKEN, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    const GPtrArray *files = lexicon_files(lexicon);
    size_t room = MAX_SOURCE_BYTES;
    for (guint i = 0; i < files->len && !lexicon->is_partial; i++) {
        const char *path = files->pdata[i];
        if (!matches("\\." C_SUFFIX "(" TEMPLATE_SUFFIX "|$)|" GRAMMAR_SUFFIX, path) ||
            !folder_has_file(lexicon->root, path))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) text = folder_read(lexicon->root, path, room, &error);
        lexicon->is_partial = fault_is(error, FAULT_INVALID);
        if (text) {
            room -= text->len;
            scan(lexicon, token, text);
        }
    }
}

static bool has_word(const Lexicon *lexicon, const char *start, size_t length)
{
    g_autofree char *word = g_strndup(start, length);
    return g_hash_table_contains(lexicon->words, word);
}

/* Whether a macro could have joined it from two words. One more letter is rather a slip. */
static bool is_pasted(const Lexicon *lexicon, const char *name)
{
    size_t length = strlen(name);
    for (size_t cut = 2; lexicon->pastes && cut < length; cut++) {
        const char *tail = name + cut;
        if (has_word(lexicon, name, cut) && (tail[1] || g_ascii_isdigit(*tail)) &&
            (has_word(lexicon, tail, length - cut) ||
             (*tail == '_' && has_word(lexicon, tail + 1, length - cut - 1))))
            return true;
    }
    return false;
}

static bool fits_a_word(const Lexicon *lexicon, const char *pattern)
{
    if (!strpbrk(pattern, "*?"))
        return has_word(lexicon, pattern, strlen(pattern)) || is_pasted(lexicon, pattern);
    /* A "*" may also stand for what lies between the parts of a qualified name. */
    g_auto(GStrv) pieces = g_strsplit(pattern, "*", 0);
    for (int i = 0; pieces[i]; i++) {
        g_autofree char *piece =
            g_strconcat(i ? "*" : "", pieces[i], pieces[i + 1] ? "*" : "", NULL);
        g_autoptr(GPatternSpec) spec = g_pattern_spec_new(piece);
        GHashTableIter words;
        void *word = NULL;
        bool fits = !*pieces[i];
        g_hash_table_iter_init(&words, lexicon->words);
        while (!fits && g_hash_table_iter_next(&words, &word, NULL))
            fits = g_pattern_spec_match_string(spec, word);
        if (!fits)
            return false;
    }
    return true;
}

static const char *nearest_key(GHashTable *table, const char *name)
{
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(table, NULL);
    return text_nearest(name, keys);
}

bool lexicon_has_function(Lexicon *lexicon, const char *name, char **nearest)
{
    read_words(lexicon);
    /* What a compiler adds to a name is in no source. */
    g_autoptr(GRegex) part = g_regex_new(
        "(?:<.*>|\\(.*\\)|\\{.*\\}|\\[.*\\]|'\\w*'|\\boperator\\b.*|\\blambda\\$|\\$_?\\d+)"
        "(*SKIP)(*FAIL)|[\\w*?-]+",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(part, name, 0, &match);
    for (; !lexicon->is_partial && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        int start = 0;
        int end = 0;
        if (fits_a_word(lexicon, word) || !g_match_info_fetch_pos(match, 0, &start, &end))
            continue;
        const char *other = nearest_key(name[end] ? lexicon->words : lexicon->functions, word);
        *nearest = other ? g_strdup_printf("%.*s%s%s", start, name, other, name + end) : NULL;
        return false;
    }
    return true;
}

/* The member that an operation such as Parser_feed, build_options or node_field_next is named for.
 */
static const char *member_of(const Lexicon *lexicon, const char *name)
{
    bool is_formed = matches("^(build|walk)_|._field_", name);
    for (const char *at = name; (at = strchr(at, '_')); at++) {
        g_autofree char *head = g_strndup(name, (size_t)(at - name));
        is_formed |= g_hash_table_contains(lexicon->classes, head);
        if (is_formed &&
            (has_word(lexicon, at + 1, strlen(at + 1)) || matches("^(new$|operator)", at + 1)))
            return at + 1;
    }
    return NULL;
}

/* Of several operations with one name, all but the first have a number. */
static char *without_number(const char *name)
{
    return text_capture(name, "^(.*?)(?:_\\d+)?$");
}

bool lexicon_has_operation(Lexicon *lexicon, const char *name, char **nearest)
{
    read_words(lexicon);
    g_autofree char *plain = without_number(name);
    if (g_strv_contains(STRINGS("release", "widen"), name) || fits_a_word(lexicon, plain) ||
        member_of(lexicon, plain) || lexicon_has_function(lexicon, name, nearest))
        return true;
    for (const char *at = name; *nearest && (at = strchr(at, '_')); at++) {
        g_autofree char *head = g_strndup(name, (size_t)(at - name));
        const char *method = g_hash_table_contains(lexicon->classes, head)
                                 ? nearest_key(lexicon->functions, at + 1)
                                 : NULL;
        if (method && text_distance(at + 1, method) < text_distance(name, *nearest)) {
            g_free(*nearest);
            *nearest = g_strconcat(head, "_", method, NULL);
        }
    }
    return false;
}

bool lexicon_has_argument(Lexicon *lexicon, const char *operation, const char *name, char **nearest)
{
    read_words(lexicon);
    if (lexicon->is_partial || matches("^(result|this|argument\\d+)$", name))
        return true;
    g_autofree char *plain = without_number(operation);
    const char *member = member_of(lexicon, plain);
    const GString *declared = NULL;
    for (const char *const *it = STRINGS(operation, plain, member); *it && !declared; it++)
        declared = g_hash_table_lookup(lexicon->functions, *it);
    g_auto(GStrv) words =
        g_regex_split_simple("\\W+", declared ? declared->str : "", G_REGEX_RAW, 0);
    if (!*words) {
        *nearest = fits_a_word(lexicon, name) ? NULL : g_strdup(nearest_key(lexicon->words, name));
        return *nearest == NULL;
    }
    if (g_strv_contains((const char *const *)words, name))
        return true;
    *nearest = g_strdup(text_nearest(name, (const char *const *)words));
    return false;
}

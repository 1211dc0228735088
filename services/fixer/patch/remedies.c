#include "fixer/patch/remedies.h"

#include "base/text.h"
#include "fixer/patch/code.h"

#include <string.h>

/* A name with what selects from it: a, a->b.c, a[i], f(x). */
#define OPERAND "[A-Za-z_]\\w*+(?:(?:->|\\.|::)\\w++|\\[[^][]*\\]|\\([^()]*\\))*+"
#define ARGUMENT "((?:[^(),]|\\([^()]*\\))+)"

typedef struct {
    const Crash *crash;
    const Code *code;
    Json *proposals;
} Search;

#define each_match(match, matches)                        \
    for (const Match *(match) = (Match *)(matches)->data; \
         (match) && (match) < (Match *)(matches)->data + (matches)->len; (match)++)

static bool occurs_once(const char *text, const char *block)
{
    const char *first = strstr(text, block);
    return first && !strstr(first + 1, block);
}

/* Takes the whole new text over, and keeps the fewest lines that tell where it differs. */
static void propose(const Search *search, char *changed, const char *reason)
{
    g_autofree char *new = changed;
    const char *old = search->code->text;
    if (!new || json_length(search->proposals) == REMEDIES_MAX)
        return;
    size_t from = 0, old_end = strlen(old), new_end = strlen(new);
    while (old[from] && old[from] == new[from])
        from++;
    for (; old_end > from + 1 && old[old_end - 1] == new[new_end - 1]; old_end--)
        new_end--;
    size_t rest = strcspn(old + old_end, "\n");
    g_autofree char *block = NULL;
    do {
        from -= from > 0;
        while (from > 0 && old[from - 1] != '\n')
            from--;
        g_free(block);
        block = g_strndup(old + from, old_end + rest - from);
    } while (from > 0 && !occurs_once(old, block));

    g_autofree char *replacement = g_strndup(new + from, new_end + rest - from);
    json_each (earlier, search->proposals) {
        if (g_str_equal(json_get_text(earlier, "new"), replacement))
            return;
    }
    Json *row = json_append(search->proposals, json_object());
    json_set_text(row, "old", block);
    json_set_text(row, "new", replacement);
    json_set_text(row, "reason", reason);
}

static void G_GNUC_PRINTF(3, 4) guard(const Search *search, int position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *condition = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* The condition is evaluated once more than before, so it may have no effect. */
    if (g_regex_match_simple("\\+\\+|--|[^<>=!]=[^=]|(?<!sizeof|size)(?<=\\w)\\(|\\n", condition,
                             G_REGEX_RAW, 0))
        return;
    g_autofree char *action = code_error_path(search->code, position);
    g_autofree char *reason = g_strdup_printf("The function now fails when %s.", condition);
    if (action)
        propose(search, code_insert(search->code, position, condition, action), reason);
}

static GArray *on_line(const Search *search, const char *pattern)
{
    return code_find(search->code, search->code->line, search->code->line_end, "%s", pattern);
}

static void guard_divisor(const Search *search)
{
    g_autoptr(GArray) divisions =
        on_line(search, "[/%]=?\\s*(" OPERAND "|\\([^()]*\\)(?!\\s*\\w))");
    each_match (division, divisions)
        guard(search, division->start, "%s == 0", division->groups[0]);
}

static void guard_pointer(const Search *search)
{
    const Code *code = search->code;
    g_autoptr(GArray) spelled = code_find(code, code->head, code->end, "[=!]=\\s*(NULL|nullptr)");
    g_autoptr(GArray) uses = on_line(search, "->|(?<=[\\w\\]])\\[|[=(,]\\s*\\*(\\w+)");
    /* The end of a chain is likelier to be null than what the function was given. */
    for (guint i = uses->len; i-- > 0;) {
        const Match *use = &g_array_index(uses, Match, i);
        g_autofree char *pointer =
            *use->groups[0] ? g_strdup(use->groups[0])
                            : code_slice(code, code_operand_start(code, use->start), use->start);
        if (spelled->len)
            guard(search, use->start, "%s == %s", pointer,
                  g_array_index(spelled, Match, 0).groups[0]);
        else
            guard(search, use->start, "!%s", pointer);
    }
}

static char *negation_of(const char *condition)
{
    static const char *const opposites[][2] = {{"<", ">="}, {">=", "<"},  {">", "<="},
                                               {"<=", ">"}, {"==", "!="}, {"!=", "=="}};
    g_auto(GStrv) parts =
        g_regex_split_simple("(?<=\\s)([<>]=?|[=!]=)(?=\\s)", condition, G_REGEX_RAW, 0);
    bool is_comparison = g_strv_length(parts) == 3 && !strpbrk(condition, "&|?^");
    for (size_t i = 0; is_comparison && i < G_N_ELEMENTS(opposites); i++) {
        if (g_str_equal(parts[1], opposites[i][0]))
            return g_strconcat(parts[0], opposites[i][1], parts[2], NULL);
    }
    return g_strdup_printf(strchr(condition, ' ') ? "!(%s)" : "!%s", condition);
}

/* Input can make the assertion false, so it was a case to handle. The assertion itself stays. */
static void guard_assertion(const Search *search)
{
    g_autoptr(GArray) assertions = on_line(search, "\\bassert\\s*\\((.+)\\)\\s*;");
    each_match (assertion, assertions) {
        g_autofree char *condition = negation_of(assertion->groups[0]);
        if (!g_regex_match_simple("^(0|false|!\")", assertion->groups[0], G_REGEX_RAW, 0))
            guard(search, assertion->start, "%s", condition);
    }
}

/* The declaration, with its type and extent as groups, of an array that is in sight; or none. */
static GArray *declarations_of(const Search *search, const char *array)
{
    g_autofree char *name = g_regex_escape_string(array, -1);
    return code_find(search->code, search->code->body, search->code->line,
                     "\\b(?!return|else)(\\w+)\\s+%s\\s*\\[([^]]*)\\]\\s*[;=]", name);
}

/* A table that the function got as a pointer is named by the sanitizer. */
static void add_global_bound(const Search *search, GStrvBuilder *bounds)
{
    g_autofree char *name = text_capture(search->crash->report, "after global variable '(\\w+)'");
    if (!name)
        return;
    g_autoptr(GArray) strings =
        code_find(search->code, 0, search->code->line, "\\b%s\\[\\]\\s*=\\s*\"", name);
    g_autofree char *bound = strings->len ? g_strdup_printf("sizeof %s - 1", name)
                                          : g_strdup_printf("sizeof %s / sizeof *%s", name, name);
    g_strv_builder_add(bounds, bound);
}

/* What may be the number of an array's elements, the likeliest first. `index` may be NULL. */
static GStrv bounds_of(const Search *search, const char *array, const char *index)
{
    const Code *code = search->code;
    g_autoptr(GStrvBuilder) bounds = g_strv_builder_new();
    g_autoptr(GArray) declarations = declarations_of(search, array);
    g_autofree char *elements = g_strdup_printf("sizeof %s / sizeof *%s", array, array);
    if (declarations->len || strstr(search->crash->report, "out of bounds for type"))
        g_strv_builder_add(bounds, elements);
    add_global_bound(search, bounds);

    g_autofree char *name = g_regex_escape_string(array, -1);
    g_autoptr(GArray) lengths =
        code_find(code, code->head, code->body,
                  "\\*\\s*%s\\s*,[\\w\\s]*\\s(\\w*(?i:len|size|count|cap)\\w*|n)\\s*[,)]", name);
    each_match (length, lengths)
        g_strv_builder_add(bounds, length->groups[0]);

    g_autofree char *same = code_pattern(index ? index : "");
    g_autoptr(GArray) limits = code_find(code, code->body, index ? code->end : 0,
                                         "%s\\s*(?:<|>=)\\s*(" OPERAND ")\\s*[;)&|]", same);
    g_autofree char *own_size = g_strconcat(array, ".size()", NULL);
    if (search->crash->is_cpp && !lengths->len && !declarations->len)
        g_strv_builder_add(bounds, own_size);
    each_match (limit, limits)
        g_strv_builder_add(bounds, limit->groups[0]);
    return g_strv_builder_end(bounds);
}

static void guard_index(const Search *search)
{
    const Code *code = search->code;
    g_autoptr(GArray) brackets = on_line(search, "(?<=[\\w\\]])\\[");
    for (guint i = brackets->len; i-- > 0;) {
        int open = g_array_index(brackets, Match, i).start;
        g_autofree char *array = code_slice(code, code_operand_start(code, open), open);
        g_autofree char *index = code_slice(code, open + 1, code_closing(code, open));
        if (g_str_has_suffix(index, "++"))
            index[strlen(index) - strlen("++")] = '\0';
        bool needs_brackets = strpbrk(index, "&|^?") != NULL;
        g_auto(GStrv) bounds = bounds_of(search, array, index);
        for (char **bound = bounds; *bound && *index; bound++)
            guard(search, open, needs_brackets ? "(%s) >= %s" : "%s >= %s", index, *bound);
    }
}

static void guard_copy(const Search *search)
{
    g_autoptr(GArray) copies = on_line(search, "\\b(?:mem(?:cpy|move|set)|strncpy)\\s*\\(" ARGUMENT
                                               "," ARGUMENT "," ARGUMENT "\\)");
    each_match (copy, copies) {
        const char *length = copy->groups[2];
        for (int side = 0; side < 2; side++) {
            const char *array = copy->groups[side];
            g_autoptr(GArray) declared = declarations_of(search, array);
            g_auto(GStrv) bounds = bounds_of(search, array, NULL);
            /* A copy into an array of characters leaves room for their terminator. */
            bool is_string = side == 0 && declared->len &&
                             g_str_equal(g_array_index(declared, Match, 0).groups[0], "char");
            if (declared->len)
                guard(search, copy->start, "%s %s sizeof %s", length, is_string ? ">=" : ">",
                      array);
            else if (*bounds && !g_str_equal(*bounds, length) && !search->crash->is_cpp)
                guard(search, copy->start, "%s > %s", length, *bounds);
        }
    }
}

/* The line of a leak is that of its allocation. Each return before the pointer is handed on may be
 * the one that loses it. */
static void free_before_return(const Search *search)
{
    const Code *code = search->code;
    g_autoptr(GArray) allocations = on_line(
        search,
        "(?<![\\w.>])(\\w+)\\s*=[^=;]*?\\b(?:(new)\\b[^;[]*(\\[)?|(?:[mc]alloc|strn?dup)\\s*\\()");
    each_match (allocation, allocations) {
        const char *name = allocation->groups[0];
        g_autofree char *release =
            *allocation->groups[1]
                ? g_strdup_printf("delete%s %s;", *allocation->groups[2] ? "[]" : "", name)
                : g_strdup_printf("free(%s);", name);
        g_autofree char *reason =
            g_strdup_printf("The function now releases %s before an early return.", name);
        g_autoptr(GArray) handed =
            code_find(code, code->line_end, code->end, "[^=!<>]=\\s*%s\\s*;", name);
        g_autoptr(GArray) returns = code_find(
            code, code->line_end, handed->len ? g_array_index(handed, Match, 0).start : code->end,
            "(\\(\\s*(?:!\\s*%s|%s\\s*==\\s*\\w+)\\s*\\)\\s*\\{?\\s*|\\b%s\\)?;\\s*)?"
            "\\breturn\\b(?![^;]*\\b%s\\b)",
            name, name, name, name);
        each_match (exit, returns) {
            if (!*exit->groups[0])
                propose(search, code_insert(code, exit->start, NULL, release), reason);
        }
    }
}

static const struct {
    const char *kinds; /* a pattern */
    void (*search)(const Search *search);
} rules[] = {
    {"divide-by-zero", guard_divisor},
    {"^null-", guard_pointer},
    {"^assertion", guard_assertion},
    {"buffer-overflow", guard_copy},
    {"buffer-overflow|container-overflow|out-of-bounds-index", guard_index},
    {"leak", free_before_return},
};

Json *remedies_propose(const Crash *crash)
{
    g_autoptr(Code) code = code_open(crash->source, crash->line);
    Search search = {crash, code, json_array()};
    for (size_t i = 0; code && i < G_N_ELEMENTS(rules); i++) {
        if (g_regex_match_simple(rules[i].kinds, crash->kind, 0, 0))
            rules[i].search(&search);
    }
    return search.proposals;
}

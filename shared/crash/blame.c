#include "crash/blame.h"

#include "base/text.h"

#include <string.h>

#define GROUP "(?(DEFINE)(?<group>\\((?:[^()]++|(?&group))*\\)))"
#define ARGUMENT "(?:[^(),]|(?&group))+"
#define CAST "(?<![\\w>])\\([A-Za-z_][\\w: ]*(?:\\*+\\)|\\)(?=[\\w(]))"
#define SIZE "\\bsizeof(?:(?&group)|[ *]\\w+)" GROUP
#define ASSIGNMENT \
    "^((?:[^=(]|(?&group))*?)(?:<<|>>|(?<![-+])[-+*/%|&^]|(?<![!<>]))=(?!=)(.*)$" GROUP
#define CALL "^[\\w:.>-]+\\(((?:[^()]|(?&group))*)\\)$" GROUP
/* These functions of libc write only to their first argument, and read only their second. */
#define COPY                                                                               \
    "(?i:mem(?:cpy|move)|st[rp]n?cpy)\\((" ARGUMENT "),(" ARGUMENT ")((?:," ARGUMENT ")?)" \
    "\\)" GROUP
#define TOUCHES "\\[|->|(?:^|[-(,=+|&<])\\*|\\w\\("
/* Not a function, a constant in capitals, or the inside of a literal. */
#define VARIABLE "(?<![\\w\"'])(?=\\w*[a-z])[A-Za-z_]\\w*+(?!\\()"

/* In the patterns from here on, @ is a parameter or a copy of one. */
#define TERM "(?:@|\\d+)(?:\\*(?:@|\\d+))*(?:\\+@)?"
#define GIVEN_ARGUMENTS "^(?=.*@)" TERM "(?:," TERM ")*$"
#define FIXED_OFFSETS "^(?=.*@)(?:@\\[\\d+\\]|\\*@(?:\\+\\+)?|\\d\\w*|[-+|&^()<>])+$"
#define COUNTED_LOOP \
    "^(?|for\\((?:[\\w ]+ )?(\\w+)=0;\\1<@;(?:\\1\\+\\+|\\+\\+\\1)\\)|while\\(()@--(?:>0)?\\))$"
#define CHANGES_PARAMETER "(?<![*\\w])@(?:[-+*/]?=(?!=)|\\+\\+|--)|(?:\\+\\+|--)@"
/* A loop, a limit of its own, or a look at the data. */
#define DECIDES "^(?:for|while|do|switch)\\b|@[<>]=?[1-9A-Z]|@\\[|\\*@"
#define GIVES_UP_PARAMETER "[(,]@\\)$|^delete(?:\\[\\]| )@$"

static bool fits(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Changes the text in place, and tells whether the pattern was in it. */
static bool rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *changed = g_regex_match(regex, *text, 0, NULL)
                        ? g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL)
                        : NULL;
    if (changed) {
        g_free(*text);
        *text = changed;
    }
    return changed != NULL;
}

static char *without_types(const char *statement)
{
    char *text = g_strdup(statement);
    rewrite(&text, SIZE, "1");
    rewrite(&text, CAST, "");
    return text;
}

/* Cuts a statement down to what chooses the memory that it reads or writes. True for a call's. */
static bool keep_operands(char **text, bool writes)
{
    if (rewrite(text, "^.*?" COPY ".*$", writes ? "\\1\\3" : "\\2\\3"))
        return true;
    /* No variable is ever the bad target, so there a call on the right has done the writing. */
    bool is_target = writes && !fits(*text, "^(?:\\w[\\w *]*)?\\w=");
    rewrite(text, ASSIGNMENT, is_target ? "\\1" : "\\2");
    return rewrite(text, CALL, "\\1");
}

/* A pattern for these names where they are no member's. It frees the list. */
static char *any_of(GString *names)
{
    g_string_prepend(names, "(?<![\\w.\"']|->)(?:");
    return g_string_free(g_string_append(names, ")\\b"), false);
}

/* The parameters, and the pointers that are declared as copies of them. */
static char *given_names(const Body *body)
{
    g_autofree char *parameters = g_strjoinv("|", body->parameters);
    g_autofree char *pattern = g_strdup_printf("(?<=.)\\*(\\w+)=(?:%s)(?=,|$)", parameters);
    g_autoptr(GRegex) copy = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GString *names = g_string_new(parameters);
    for (int i = 0; i < body->at; i++) {
        g_autofree char *text = without_types(body_statement(body, i)->text);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(copy, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_string_append_printf(names, "|%s", name);
        }
    }
    return any_of(names);
}

static char *shape_of(const char *statement, const char *given)
{
    char *text = without_types(statement);
    rewrite(&text, given, "@");
    return text;
}

/* Whether each parameter has been put to use by the time of the statement, and not only tested. */
static bool uses_every_parameter(const Body *body, int from)
{
    int guard = body_statement(body, body->at)->guard;
    for (char **name = body->parameters; *name; name++) {
        g_autofree char *pattern = any_of(g_string_new(*name));
        bool is_used = false;
        for (int i = from; i <= body->at && !is_used; i++) {
            const Statement *it = body_statement(body, i);
            bool counts = !it->is_branch || (i == guard && !g_str_has_prefix(it->text, "if"));
            is_used = counts && fits(it->text, pattern);
        }
        if (!is_used)
            return false;
    }
    return *body->parameters != NULL;
}

static bool decides_nothing(const Body *body, const char *given, int counted_loop)
{
    for (int i = 0; i < (int)body->statements->len; i++) {
        const Statement *it = body_statement(body, i);
        g_autofree char *shape = shape_of(it->text, given);
        if (i != counted_loop &&
            (fits(shape, CHANGES_PARAMETER) || (it->is_branch && fits(shape, DECIDES))))
            return false;
    }
    return true;
}

bool blame_passes_access(const Body *body, bool writes)
{
    if (!uses_every_parameter(body, 0))
        return false;
    const Statement *own = body_statement(body, body->at);
    g_autofree char *given = given_names(body);
    g_autofree char *guard = shape_of(body_guard(body, body->at), given);
    g_autofree char *counter = text_capture(guard, COUNTED_LOOP);
    g_autofree char *operands = shape_of(own->text, given);
    bool is_call = keep_operands(&operands, writes);
    if (counter && *counter) {
        g_autofree char *index = g_strdup_printf("\\[%s\\]", counter);
        rewrite(&operands, index, "[0]");
    }
    return fits(operands, is_call ? GIVEN_ARGUMENTS : FIXED_OFFSETS) &&
           decides_nothing(body, given, counter ? own->guard : BODY_NO_GUARD);
}

bool blame_passes_release(const Body *body)
{
    if (!*body->parameters)
        return false;
    g_autofree char *given = given_names(body);
    bool frees_parameter = false;
    for (int i = 0; i < (int)body->statements->len; i++) {
        g_autofree char *shape = shape_of(body_statement(body, i)->text, given);
        if (fits(shape, CHANGES_PARAMETER))
            return false;
        frees_parameter |=
            i == body->at ? fits(shape, GIVES_UP_PARAMETER) && uses_every_parameter(body, i)
                          : i > body->at && !body->parameters[1] && fits(shape, "^free\\(@\\)$");
    }
    return frees_parameter;
}

bool blame_passes_block(const Body *body)
{
    g_autofree char *call = without_types(body_statement(body, body->at)->text);
    g_autofree char *holder = text_capture(call, "^(?:\\w[\\w *]*\\b)?(\\w+)=");
    int last = (int)body->statements->len - 1;
    if (holder)
        rewrite(&call, ASSIGNMENT, "\\2");
    /* A constructor, whose size is a constant, may as well be let down by its destructor. */
    if (!rewrite(&call, CALL, "\\1") || !fits(call, VARIABLE))
        return false;
    if (!holder)
        return body->at == last;
    g_autofree char *tests = g_strdup_printf("^if\\(!?%s\\b", holder);
    for (int i = body->at + 1; i < last; i++) {
        if (body_statement(body, i)->is_branch && !fits(body_statement(body, i)->text, tests))
            return false;
    }
    g_autofree char *result = without_types(body_statement(body, last)->text);
    return g_str_equal(result, holder);
}

bool blame_is_in_target(const Body *body)
{
    return body->lead && !fits(body->lead, "=") &&
           fits(body_statement(body, body->at)->text, ASSIGNMENT);
}

/* The variables by which a statement reaches memory, as "buffer|index". "" if that is not plain. */
static char *subject_of(const char *statement, bool writes)
{
    g_autofree char *operands = without_types(statement);
    bool is_call = keep_operands(&operands, writes);
    GString *names = g_string_new(NULL);
    if (fits(operands, "\\[[^]]*\\[") || !(is_call || fits(operands, TOUCHES)))
        return g_string_free(names, false);
    rewrite(&operands, "^(\\w+)->\\w+$", "\\1");
    g_autoptr(GRegex) variable = g_regex_new(VARIABLE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(variable, operands, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_autofree char *listed = g_strdup_printf("\\b%s\\b", name);
        if (!fits(names->str, listed))
            g_string_append_printf(names, "%s%s", names->len ? "|" : "", name);
    }
    return g_string_free(names, false);
}

static bool has_statement(const Body *body, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (int i = 0; i < (int)body->statements->len; i++) {
        if (g_regex_match(regex, body_statement(body, i)->text, 0, NULL))
            return true;
    }
    return false;
}

int blame_first_overrun(const Body *body, bool writes)
{
    const Statement *own = body_statement(body, body->at);
    g_autofree char *names = subject_of(own->text, writes);
    if (!*names)
        return body->at;
    g_autofree char *advances = g_strdup_printf("\\b(?:%s)\\+\\+(?!\\))", names);
    g_autofree char *assigns = g_strdup_printf("(?<!^\\*)\\b(?:%s)=(?!=)", names);
    g_autofree char *compares = g_strdup_printf(
        "(?<![\\w*])(?:%s)(?:[-+]\\w+)?(?:[<>]|[!=]=)|(?<!-)[<>]=?(?:%s)\\b(?!\\[)", names, names);
    bool has_cursor = writes && has_statement(body, advances);

    int first = body->at;
    for (int i = body->at - 1; i >= 0; i--) {
        const Statement *it = body_statement(body, i);
        bool parts = has_cursor ? it->is_branch && fits(it->text, compares)
                                : it->is_branch || it->guard != own->guard;
        if (parts || fits(it->text, assigns))
            break;
        g_autofree char *its_names = subject_of(it->text, writes);
        first = g_str_equal(its_names, names) ? i : first;
    }
    return first;
}

char *blame_pointer(const Body *body, int *origin)
{
    char *pointer = body->lead ? text_capture(body->lead, "((?:\\w+(?:->|\\.))*\\w+)->$") : NULL;
    /* The end of a longer expression, such as "item(i)->next", tells nothing. */
    if (!pointer || fits(body->lead, "[])](?:(?:->|\\.)\\w+)+->$")) {
        g_free(pointer);
        return NULL;
    }
    g_autofree char *root = g_strndup(pointer, strcspn(pointer, "-."));
    g_autofree char *assigns =
        g_strdup_printf("(?<![\\w.]|->)(?:%s|\\Q%s\\E)=(?!=)", root, pointer);
    for (*origin = body->at - 1; *origin >= 0; --*origin) {
        if (fits(body_statement(body, *origin)->text, assigns))
            break;
    }
    return pointer;
}

#include "crash/frame.h"

#include "base/text.h"
#include "recipe/recipe.h"

#include <string.h>

#define MAX_NAME_CHARACTERS 200
#define MAX_PATH_CHARACTERS 1000
#define ANONYMOUS_NAMESPACE "(anonymous namespace)::"

static const struct {
    const char *mount;
    const char *from_checkout;
    Owner owner;
} places[] = {
    {RECIPE_SOURCE_MOUNT "/", "", OWNER_LIBRARY},
    {RECIPE_WORK_MOUNT "/", "../build/", OWNER_LIBRARY}, /* sources that the build generates */
    {RECIPE_FUZZ_MOUNT "/", "../fuzz/", OWNER_HARNESS},
};

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* The length of "operator<<" or "operator()" at the start of `text`, or 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");
    if (!g_str_has_prefix(text, "operator") || is_word_character(text[length]))
        return 0;
    if (g_str_has_prefix(text + length, "()"))
        return length + 2;
    return length + strcspn(text + length, "(");
}

char *frame_plain_name(const char *symbol)
{
    g_autoptr(GString) name = g_string_new(NULL);
    int depth = 0;
    for (const char *at = symbol; *at; at++) {
        bool starts_word = depth == 0 && (at == symbol || !is_word_character(at[-1]));
        if (starts_word && operator_length(at)) {
            g_string_append_len(name, at, (gssize)operator_length(at));
            break;
        }
        if (g_str_has_prefix(at, ANONYMOUS_NAMESPACE))
            at += strlen(ANONYMOUS_NAMESPACE) - 1;
        else if (g_str_has_prefix(at, "[abi:") && strchr(at, ']'))
            at = strchr(at, ']');
        else if (*at == '<' || *at == '>')
            depth += *at == '<' ? 1 : -1;
        else if (depth <= 0 && *at == '(')
            break;
        else if (depth <= 0 && *at == ' ')
            g_string_truncate(name, 0); /* that was the return type */
        else if (depth <= 0)
            g_string_append_c(name, *at);
    }
    return text_printable(name->str, -1, MAX_NAME_CHARACTERS);
}

/* Cuts a final ":123" off the text and returns the number, or 0 if there is none. */
static int cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    guint64 number = 0;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXINT, &number, NULL))
        return 0;
    *colon = '\0';
    return (int)number;
}

/* Fills in the frame from "path", "path:line" or "path:line:column". */
static void locate(Frame *frame, const char *location, const char *harness)
{
    g_autofree char *path = text_printable(location, -1, MAX_PATH_CHARACTERS);
    int last = cut_number(path);
    int before = cut_number(path);
    frame->line = before ? before : last;
    frame->column = before ? last : 0;

    g_autofree char *canonical = g_canonicalize_filename(path, "/");
    g_autofree char *harness_path = g_canonicalize_filename(harness, RECIPE_FUZZ_MOUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (g_str_has_prefix(canonical, places[i].mount)) {
            const char *inner = canonical + strlen(places[i].mount);
            frame->file = g_strconcat(places[i].from_checkout, inner, NULL);
            frame->owner = g_str_equal(canonical, harness_path) ? OWNER_HARNESS : places[i].owner;
            return;
        }
    }
    frame->file = g_steal_pointer(&path);
}

/* What follows "#1 0x55d0" in a frame's line, or NULL if it is no frame. */
static const char *after_address(const char *line)
{
    const char *at = line + strspn(line, " ");
    if (*at != '#' || !g_ascii_isdigit(at[1]))
        return NULL;
    at += 1 + strspn(at + 1, "0123456789");
    if (!g_str_has_prefix(at, " 0x"))
        return NULL;
    at += strlen(" 0x");
    return at + strspn(at, "0123456789abcdef");
}

Frame *frame_parse(const char *line, const char *harness)
{
    const char *rest = after_address(line);
    if (!rest)
        return NULL;
    const char *symbol = g_str_has_prefix(rest, " in ") ? rest + strlen(" in ") : "";

    /* Both a symbol and a path may hold spaces. Only the system's paths are relative. */
    const char *module = strstr(symbol, " (/");
    const char *space = module ? NULL : strstr(symbol, " /");
    if (!module && !space)
        space = strrchr(symbol, ' ');
    const char *end = module ? module : space;

    Frame *frame = g_new0(Frame, 1);
    g_autofree char *whole_name =
        end ? g_strndup(symbol, (size_t)(end - symbol)) : g_strdup(symbol);
    frame->function = frame_plain_name(whole_name);
    if (space)
        locate(frame, space + 1, harness);
    else
        frame->file = g_strdup("");
    return frame;
}

/* As api.json has it: with a constructor named for its class, and a lambda for its method. */
static char *java_name(const char *symbol)
{
    static const char *const rewrites[][2] = {
        {"^.*/(?!0x)", ""},
        {"\\.lambda\\$(.+)\\$\\d+$", ".\\1"},
        {"(?<=\\w)\\$(?=\\w.*\\.)", "."},
        {"([^.]+)\\.<init>$", "\\1.\\1"},
    };
    g_autofree char *name = text_printable(symbol, -1, MAX_NAME_CHARACTERS);
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autoptr(GRegex) regex = g_regex_new(rewrites[i][0], 0, 0, NULL);
        g_autofree char *earlier = name;
        name = g_regex_replace(regex, earlier, -1, 0, rewrites[i][1], 0, NULL);
    }
    return g_steal_pointer(&name);
}

Frame *frame_parse_java(const char *line, const char *harness)
{
    const char *open = strchr(line, '(');
    if (!g_str_has_prefix(line, "\tat ") || !open || !g_str_has_suffix(line, ")"))
        return NULL;
    line += strlen("\tat ");
    g_autofree char *symbol = g_strndup(line, (size_t)(open - line));
    g_autofree char *location = g_strndup(open + 1, strlen(open) - 2);
    Frame *frame = g_new0(Frame, 1);
    frame->function = java_name(symbol);
    locate(frame, location, harness);
    return frame;
}

const char *frame_code(const Frame *frame)
{
    return frame->excerpt ? frame->excerpt[frame->line - frame->first_line] : "";
}

void frame_append_code(GString *text, const char *code)
{
    for (const char *at = code; *at; at++) {
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
    }
}

void frame_free(Frame *frame)
{
    if (!frame)
        return;
    g_free(frame->function);
    g_free(frame->file);
    g_strfreev(frame->excerpt);
    body_free(frame->body);
    g_free(frame);
}

GPtrArray *stack_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
}

const Frame *stack_innermost(const GPtrArray *stack, Owner owner)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == owner)
            return frame;
    }
    return NULL;
}

const Frame *stack_outermost(const GPtrArray *stack, Owner owner)
{
    for (guint i = stack->len; i > 0; i--) {
        const Frame *frame = stack->pdata[i - 1];
        if (frame->owner == owner)
            return frame;
    }
    return NULL;
}

Owner stack_actor(const GPtrArray *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner != OWNER_SYSTEM)
            return frame->owner;
    }
    return OWNER_SYSTEM;
}

const char *stack_operation(const GPtrArray *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == OWNER_HARNESS &&
            g_str_has_prefix(frame->function, FRAME_OPERATION_PREFIX))
            return frame->function + strlen(FRAME_OPERATION_PREFIX);
    }
    return NULL;
}

guint stack_telling_length(const GPtrArray *stack)
{
    guint length = stack->len;
    while (length > 0 && ((const Frame *)stack->pdata[length - 1])->owner == OWNER_SYSTEM)
        length--;
    return length > 0 ? length : stack->len;
}

#include "crash/cause.h"

#include "apimodel/name.h"
#include "crash/blame.h"
#include "crash/symptom.h"

#include <string.h>

/* A subscript that declares no array, a pointer that is followed, or a function of <string.h>. */
#define ACCESS \
    "^(?!\\w+(?: \\w+)+\\[\\w*\\](?:=|$)).*(?:\\[|->|(?<![\\w)\\]*])\\*|\\b(?:mem|str)\\w+\\()"

/* Statements that can crash in some way. The first row that fits a report applies. */
static const struct {
    Symptom symptoms;
    const char *kind; /* or NULL for any */
    const char *pattern;
} suspects[] = {
    {SYMPTOM_ARITHMETIC, "integer-divide-by-zero", "[/%]"},
    {SYMPTOM_ARITHMETIC, "invalid-shift", "<<|>>"},
    {SYMPTOM_ARITHMETIC, "signed-integer-overflow", "[+*/]|-(?!>)"},
    {SYMPTOM_LIFETIME, "double-free", "\\bfree\\(|\\bdelete\\b"},
    {SYMPTOM_LIFETIME, "bad-free", "\\bfree\\(|\\bdelete\\b"},
    {SYMPTOM_LEAK | SYMPTOM_EXCESS, NULL, "alloc\\w*\\(|dup\\(|\\bnew\\b"},
    {SYMPTOM_LIFETIME | SYMPTOM_BOUNDS | SYMPTOM_REFUSAL, NULL, ACCESS},
};

/* The next library frame outwards, or NULL. */
static const Frame *caller_of(const GPtrArray *stack, const Frame *frame)
{
    bool is_past = false;
    for (guint i = 0; i < stack->len; i++) {
        const Frame *it = stack->pdata[i];
        if (is_past && it->owner != OWNER_SYSTEM)
            return it->owner == OWNER_LIBRARY ? it : NULL;
        is_past |= it == frame;
    }
    return NULL;
}

/* UBSan and Java do not say which way the access went. */
static bool writes(const Report *report, const Frame *frame)
{
    if (symptom_is_write(report) || strstr(report->text, "caused by a WRITE"))
        return true;
    return report->info->family == FAMILY_ACCESS && !strstr(report->text, "READ ") &&
           frame == report->stack->pdata[0] && blame_is_in_target(frame->body);
}

static bool passes_on(const Report *report, const Frame *frame)
{
    if (!frame->body || report->info->family == FAMILY_OPERATION)
        return false;
    if (symptom_of(report) == SYMPTOM_LEAK)
        return blame_passes_block(frame->body);
    return blame_passes_access(frame->body, writes(report, frame)) ||
           (symptom_of(report) == SYMPTOM_LIFETIME && blame_passes_release(frame->body));
}

const Frame *cause_frame(const Report *report, const Frame *start)
{
    const Frame *frame = start;
    while (caller_of(report->stack, frame) && passes_on(report, frame))
        frame = caller_of(report->stack, frame);
    return frame;
}

/* With its guard, so that a twin elsewhere in the function need not be counted. */
static void append_statement(GString *text, const Body *body, int index)
{
    const char *own = body_statement(body, index)->text;
    int twins = 0;
    for (int i = 0; i < index; i++) {
        twins += g_str_equal(body_statement(body, i)->text, own) &&
                 g_str_equal(body_guard(body, i), body_guard(body, index));
    }
    g_string_append_printf(text, "%s\n%s\n%d\n", body_guard(body, index), own, twins);
}

static GString *open_site(const Frame *frame)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n", frame->file, frame->function);
    if (!frame->body)
        frame_append_code(text, frame_code(frame));
    return text;
}

/* One call through a pointer stands for many functions, each of which may be wrong. */
static void append_callee(GString *text, const GPtrArray *stack, const Frame *frame)
{
    const char *call = body_statement(frame->body, frame->body->at)->text;
    for (guint i = 0; i < stack->len && stack->pdata[i] != frame; i++) {
        const Frame *it = stack->pdata[i];
        if (it->owner == OWNER_LIBRARY && caller_of(stack, it) == frame &&
            !strstr(call, name_unqualified(it->function)))
            g_string_append(text, it->function);
    }
}

char *cause_site(const Report *report, const Frame *frame)
{
    if (!frame->excerpt)
        return NULL;
    GString *text = open_site(frame);
    const Body *body = frame->body;
    if (!body)
        return g_string_free(text, false);
    int index = body->at;
    bool follows_null = g_str_equal(report->kind, KIND_NULL) && frame == report->stack->pdata[0];
    g_autofree char *pointer = follows_null ? blame_pointer(body, &index) : NULL;
    if (symptom_of(report) == SYMPTOM_BOUNDS)
        index = blame_first_overrun(body, writes(report, frame));
    if (index >= 0)
        append_statement(text, body, index);
    g_string_append(text, pointer ? pointer : "");
    append_callee(text, report->stack, frame);
    return g_string_free(text, false);
}

/* Whoever calls realloc keeps the new address, so the fault is with one who held the old. */
static const Frame *holder_of_moved(const Report *report)
{
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    if (!top || !g_str_has_suffix(((const Frame *)report->freed->pdata[0])->function, "realloc"))
        return NULL;
    const char *user = cause_frame(report, top)->function;
    for (guint i = 0; i < report->freed->len; i++) {
        const Frame *frame = report->freed->pdata[i];
        if (frame->owner == OWNER_LIBRARY && g_str_equal(frame->function, user))
            return frame;
    }
    return NULL;
}

char *cause_release(const Report *report)
{
    const Frame *frame = stack_innermost(report->freed, OWNER_LIBRARY);
    if (!frame)
        return NULL;
    while (caller_of(report->freed, frame) && frame->body && blame_passes_release(frame->body))
        frame = caller_of(report->freed, frame);
    const Frame *holder = holder_of_moved(report);
    frame = holder ? holder : frame;
    if (!frame->excerpt)
        return NULL;
    GString *text = open_site(frame);
    if (frame->body)
        append_statement(text, frame->body, frame->body->at);
    return g_string_free(g_string_append(text, "frees"), false);
}

static const char *suspect_pattern(const Report *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(suspects); i++) {
        if ((suspects[i].symptoms & symptom_of(report)) &&
            (!suspects[i].kind || g_str_equal(suspects[i].kind, report->kind)))
            return suspects[i].pattern;
    }
    return "";
}

bool cause_is_alone(const Report *report, const Frame *frame)
{
    g_autoptr(GRegex) suspect = g_regex_new(suspect_pattern(report), G_REGEX_RAW, 0, NULL);
    bool is_suspect = false;
    bool is_only_line = frame->body != NULL;
    for (int i = 0; frame->body && i < (int)frame->body->statements->len; i++) {
        const Statement *it = body_statement(frame->body, i);
        bool fits = g_regex_match(suspect, it->text, 0, NULL);
        if (fits && !it->is_on_line)
            return false;
        is_suspect |= fits;
        is_only_line &= it->is_on_line;
    }
    return is_suspect || is_only_line;
}

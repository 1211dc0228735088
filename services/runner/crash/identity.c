#include "runner/crash/identity.h"

#include <string.h>

#define TOP_FRAMES 3
#define ID_DIGITS 8
#define MAX_FINGERPRINTS 8
/* A function that is on the stack this often is part of the recursion, not a call made from it. */
#define RECURRING_FRAMES 4
/* Names of functions that allocate or give up on behalf of their caller. */
#define HELPER "alloc|dup|abort|assert|check|die$|error|fail|fatal|panic|throw"
/* A helper asserts what it was told, or nothing at all. Any other condition is a function's own. */
#define BARE_CONDITION "^(!*\\w*|!\".*\"|\\w+ && .*)$"
#define MUTE_FAILURE \
    "^\\s*(assert|abort|exit|_exit|_Exit|quick_exit)\\s*\\(\\s*(-?\\d*|false|EXIT_FAILURE)\\s*\\)"
/* In a signature, the lines of a failure and of its caller tell the calls of a helper apart. */
#define NUMBERED_FRAMES 2

static int count_calls(const GPtrArray *frames, const char *function)
{
    int count = 0;
    for (guint i = 0; i < frames->len; i++)
        count += g_str_equal(((const Frame *)frames->pdata[i])->function, function);
    return count;
}

static int compare_functions(const void *left, const void *right)
{
    return strcmp((*(const Frame *const *)left)->function,
                  (*(const Frame *const *)right)->function);
}

/* A recursion overflows the stack at any of its frames, so they count as a sorted set. */
static GPtrArray *cycle_of(const GPtrArray *frames)
{
    GPtrArray *cycle = g_ptr_array_new();
    for (guint i = 0; i < frames->len; i++) {
        Frame *frame = frames->pdata[i];
        if (count_calls(frames, frame->function) >= RECURRING_FRAMES &&
            count_calls(cycle, frame->function) == 0)
            g_ptr_array_add(cycle, frame);
    }
    g_ptr_array_sort(cycle, compare_functions);
    return cycle;
}

/* The frames that identify a crash: the library's, or failing those the harness's. */
static GPtrArray *telling_frames(const Report *report)
{
    Owner owner = stack_innermost(report->stack, OWNER_LIBRARY) ? OWNER_LIBRARY : OWNER_HARNESS;
    GPtrArray *frames = g_ptr_array_new();
    for (guint i = 0; i < report->stack->len; i++) {
        Frame *frame = report->stack->pdata[i];
        if (frame->owner == owner)
            g_ptr_array_add(frames, frame);
    }
    if (report->info->family == FAMILY_RECURSION) {
        g_autoptr(GPtrArray) cycle = cycle_of(frames);
        if (cycle->len > 0) {
            g_ptr_array_set_size(frames, 0);
            g_ptr_array_extend(frames, cycle, NULL, NULL);
        }
    }
    /* The alarm interrupts a hang anywhere. Only the call that entered the library stays put. */
    if (report->info->family == FAMILY_HANG && frames->len > 1)
        g_ptr_array_remove_range(frames, 0, frames->len - 1);
    g_ptr_array_set_size(frames, (int)MIN(frames->len, TOP_FRAMES));
    return frames;
}

static bool is_helper(const Report *report, const Frame *frame)
{
    bool is_named_so = g_regex_match_simple(HELPER, frame->function, G_REGEX_CASELESS, 0);
    if (report->info->family != FAMILY_GIVING_UP)
        return report->info->family == FAMILY_ALLOCATION && is_named_so;
    return (is_named_so || frame->only_fails) &&
           (!g_str_equal(report->kind, KIND_ASSERTION) ||
            g_regex_match_simple(BARE_CONDITION, report->assertion, 0, 0));
}

/* How many of the telling frames are the fault's own place, and not a way to it. */
static guint count_culprits(const Report *report, const GPtrArray *frames)
{
    if (report->info->family == FAMILY_RECURSION || frames->len == 0)
        return frames->len;
    guint count = 1;
    while (count < frames->len && is_helper(report, frames->pdata[count - 1]))
        count++;
    return count;
}

static GString *describe(const Report *report, const GPtrArray *frames, guint count, guint numbered)
{
    GString *text = g_string_new(report->kind);
    for (guint i = 0; i < count; i++) {
        const Frame *frame = frames->pdata[i];
        g_string_append_printf(text, "%s%s", i ? " < " : " in ", frame->function);
        if (i < numbered)
            g_string_append_printf(text, ":%d", frame->line);
        /* Every harness has a function of the same name. */
        if (frame->owner == OWNER_HARNESS)
            g_string_append_printf(text, " of %s", frame->file);
    }
    if (*report->assertion)
        g_string_append_printf(text, ": %s", report->assertion);
    return text;
}

char *identity_signature(const Report *report)
{
    g_autoptr(GPtrArray) frames = telling_frames(report);
    guint numbered = report->info->family == FAMILY_GIVING_UP ? NUMBERED_FRAMES : 0;
    return g_string_free(describe(report, frames, frames->len, numbered), false);
}

static char *hashed(const char *prefix, const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s-%.*s", prefix, ID_DIGITS, hash);
}

/* A line is known by its text, which outlasts a shift and a change of indentation. */
static void append_code(GString *text, const char *code)
{
    for (const char *at = code; *at; at++) {
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
    }
}

/* A function may have several lines that only say "abort();", and the one before tells which. */
static void append_lead_up(GString *text, const Frame *frame)
{
    if (!g_regex_match_simple(MUTE_FAILURE, frame_code(frame), 0, 0))
        return;
    gsize length = text->len;
    for (int i = frame->line - frame->first_line - 1; i >= 0 && text->len <= length + 1; i--)
        append_code(text, frame->excerpt[i]);
}

char *identity_finding(const Report *report)
{
    g_autoptr(GPtrArray) frames = telling_frames(report);
    guint culprits = count_culprits(report, frames);
    g_autoptr(GString) text = describe(report, frames, culprits, 0);
    /* Static functions in different files may share a name. */
    if (frames->len > 0)
        g_string_append_printf(text, "\n%s", ((const Frame *)frames->pdata[0])->file);
    /* One function may give up for several reasons, which only an assertion of its own names. */
    if (report->info->family == FAMILY_GIVING_UP && culprits > (*report->assertion ? 1U : 0U))
        append_code(text, frame_code(frames->pdata[culprits - 1]));
    if (report->info->family == FAMILY_GIVING_UP && culprits > 0)
        append_lead_up(text, frames->pdata[culprits - 1]);
    return hashed(report->kind, text->str);
}

static void add_fingerprint(GPtrArray *prints, const char *prefix, const Frame *frame, bool by_line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n", frame->file, frame->function);
    if (by_line)
        append_code(text, frame_code(frame));
    g_autofree char *print = hashed(prefix, text->str);
    if ((!by_line || *frame_code(frame)) && prints->len < MAX_FINGERPRINTS &&
        !g_ptr_array_find_with_equal_func(prints, print, g_str_equal, NULL))
        g_ptr_array_add(prints, g_steal_pointer(&print));
}

/* The line that chose to free the memory: the one that called the library's releasing function. */
static const Frame *releasing_frame(const GPtrArray *freed)
{
    const Frame *first = stack_innermost(freed, OWNER_LIBRARY);
    for (guint i = 0; first && i < freed->len; i++) {
        const Frame *frame = freed->pdata[i];
        if (frame->owner == OWNER_LIBRARY && !g_str_equal(frame->function, first->function))
            return frame;
    }
    return first;
}

GStrv identity_fingerprints(const Report *report)
{
    GPtrArray *prints = g_ptr_array_new();
    Family family = report->info->family;
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    const Frame *releasing = releasing_frame(report->freed);
    g_ptr_array_add(prints, identity_finding(report));
    if (top && family == FAMILY_ACCESS)
        add_fingerprint(prints, "access", top, true);
    if (releasing)
        add_fingerprint(prints, "release", releasing, true);
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        bool recurs = family == FAMILY_RECURSION &&
                      count_calls(report->stack, frame->function) >= RECURRING_FRAMES;
        if (frame->owner == OWNER_LIBRARY && (recurs || family == FAMILY_HANG))
            add_fingerprint(prints, recurs ? "cycle" : "loop", frame, false);
    }
    g_ptr_array_add(prints, NULL);
    return (GStrv)g_ptr_array_free(prints, false);
}

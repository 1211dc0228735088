#include "runner/crash/identity.h"

#include <string.h>

#define TOP_FRAMES 3
#define ID_DIGITS 8
/* A function that is on the stack this often is part of the recursion, not a call made from it. */
#define RECURRING_FRAMES 4
/* Names of functions that allocate or give up on behalf of their caller. */
#define HELPER "alloc|dup|abort|assert|check|die$|error|fail|fatal|panic|throw"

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

/* How many of the telling frames are the fault's own place, and not a way to it. */
static guint count_culprits(const Report *report, const GPtrArray *frames)
{
    Family family = report->info->family;
    if (family == FAMILY_RECURSION || frames->len == 0)
        return frames->len;
    bool delegates = family == FAMILY_ALLOCATION || family == FAMILY_GIVING_UP;
    guint count = 1;
    while (delegates && count < frames->len &&
           g_regex_match_simple(HELPER, ((const Frame *)frames->pdata[count - 1])->function,
                                G_REGEX_CASELESS, 0))
        count++;
    return count;
}

static GString *describe(const Report *report, const GPtrArray *frames, guint count)
{
    GString *text = g_string_new(report->kind);
    for (guint i = 0; i < count; i++) {
        const Frame *frame = frames->pdata[i];
        g_string_append_printf(text, "%s%s", i ? " < " : " in ", frame->function);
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
    return g_string_free(describe(report, frames, frames->len), false);
}

char *identity_finding(const Report *report)
{
    g_autoptr(GPtrArray) frames = telling_frames(report);
    g_autoptr(GString) text = describe(report, frames, count_culprits(report, frames));
    /* Static functions in different files may share a name. */
    if (frames->len > 0)
        g_string_append_printf(text, "\n%s", ((const Frame *)frames->pdata[0])->file);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strdup_printf("%s-%.*s", report->kind, ID_DIGITS, hash);
}

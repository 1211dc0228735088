#include "crash/identity.h"

#include "base/text.h"
#include "crash/cause.h"
#include "crash/symptom.h"

#include <string.h>

#define TOP_FRAMES 3
#define ID_DIGITS 8
#define MAX_FINGERPRINTS 8
/* Overruns by more bytes than this count as one. */
#define MAX_DISTANCE 4
/* A function that is on the stack this often is part of the recursion, not a call made from it. */
#define RECURRING_FRAMES 4
/* Names of functions that allocate or give up on behalf of their caller. */
#define HELPER "alloc|dup|abort|assert|check|die$|error|fail|fatal|panic|throw"
/* A helper asserts what it was told, or nothing at all. Any other condition is a function's own. */
#define BARE_CONDITION "^(!*\\w*|!\".*\"|\\w+ && .*)$"
#define MUTE_FAILURE \
    "^\\s*(assert|abort|exit|_exit|_Exit|quick_exit)\\s*\\(\\s*(-?\\d*|false|EXIT_FAILURE)\\s*\\)"

/* How many frames of a signature have their lines. The second tells the calls of a helper apart. */
static const guint numbered_frames[] = {
    [FAMILY_ACCESS] = 2,    [FAMILY_ALLOCATION] = 2, [FAMILY_OPERATION] = 1, [FAMILY_GIVING_UP] = 2,
    [FAMILY_RECURSION] = 0, [FAMILY_HANG] = 0,       [FAMILY_RESULT] = 0,
};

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

/* Whether the library has a statement that is at fault. Memory runs out at any allocation. */
static bool has_faulty_statement(const Report *report)
{
    return numbered_frames[report->info->family] > 0 &&
           !g_str_equal(report->kind, KIND_OUT_OF_MEMORY) &&
           stack_innermost(report->stack, OWNER_LIBRARY);
}

/* An uninitialised value has many uses and one origin, so it is known as a leak of that would be.
 */
static Report by_origin(const Report *report)
{
    static const KindInfo of_origin = {FAMILY_ALLOCATION};
    Report known = *report;
    if (g_str_equal(report->kind, KIND_UNINITIALISED) &&
        stack_innermost(report->allocated, OWNER_LIBRARY)) {
        known.stack = report->allocated;
        known.info = &of_origin;
    }
    return known;
}

char *identity_signature(const Report *seen)
{
    const Report origin = by_origin(seen), *report = &origin;
    g_autoptr(GPtrArray) frames = telling_frames(report);
    Family family = report->info->family;
    guint numbered =
        has_faulty_statement(report) || family == FAMILY_GIVING_UP ? numbered_frames[family] : 0;
    GString *text = describe(report, frames, frames->len, numbered);
    g_string_append(text, report->failed->len ? ", after a failed allocation" : "");
    return g_string_free(text, false);
}

char *identity_fine_signature(const Report *report)
{
    g_autofree char *signature = identity_signature(report);
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    if (!top || top->line > 0 || symptom_of(report) != SYMPTOM_BOUNDS)
        return g_steal_pointer(&signature);
    const Frame *maker = stack_innermost(report->allocated, OWNER_LIBRARY);
    g_autofree char *variable = text_capture(
        report->text, "(?|after global variable '([\\w:]+)'|'([\\w:]+)'.* <== Memory access)");
    g_autofree char *distance = text_capture(report->text, " is located (\\d+) bytes after");
    GString *text = g_string_new(signature);
    if (distance && g_ascii_strtoull(distance, NULL, 10) <= MAX_DISTANCE)
        g_string_append_printf(text, ", %s bytes past its end", distance);
    if (maker)
        g_string_append_printf(text, ", of %s:%d", maker->function, maker->line);
    if (variable)
        g_string_append_printf(text, ", of %s", variable);
    return g_string_free(text, false);
}

static char *hashed(const char *prefix, const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s-%.*s", prefix, ID_DIGITS, hash);
}

/* A function may have several lines that only say "abort();", and the one before tells which. */
static void append_lead_up(GString *text, const Frame *frame)
{
    if (!g_regex_match_simple(MUTE_FAILURE, frame_code(frame), 0, 0))
        return;
    gsize length = text->len;
    for (int i = frame->line - frame->first_line - 1; i >= 0 && text->len <= length + 1; i--)
        frame_append_code(text, frame->excerpt[i]);
}

/* The id of all the crashes of this kind in one function. Users have stored these. */
static char *function_id(const Report *report, bool has_lines)
{
    g_autoptr(GPtrArray) frames = telling_frames(report);
    guint culprits = count_culprits(report, frames);
    g_autoptr(GString) text = describe(report, frames, culprits, 0);
    /* Static functions in different files may share a name. */
    if (frames->len > 0)
        g_string_append_printf(text, "\n%s", ((const Frame *)frames->pdata[0])->file);
    /* One function may give up for several reasons, which only an assertion of its own names. */
    bool gives_up = has_lines && report->info->family == FAMILY_GIVING_UP;
    if (gives_up && culprits > (*report->assertion ? 1U : 0U))
        frame_append_code(text, frame_code(frames->pdata[culprits - 1]));
    if (gives_up && culprits > 0)
        append_lead_up(text, frames->pdata[culprits - 1]);
    return hashed(report->kind, text->str);
}

/* The frame by which the id of a function goes, if that id may stand for several causes. */
static const Frame *named_frame(const Report *report)
{
    if (!has_faulty_statement(report) || report->info->family == FAMILY_GIVING_UP)
        return NULL;
    g_autoptr(GPtrArray) frames = telling_frames(report);
    return frames->pdata[count_culprits(report, frames) - 1];
}

const Frame *identity_frame(const Report *report)
{
    const Frame *named = named_frame(report);
    return named ? cause_frame(report, named) : NULL;
}

char *identity_helper(const Report *report)
{
    const Frame *frame = identity_frame(report);
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    if (!frame || frame == top || frame->line == 0)
        return NULL;
    return g_strdup_printf("%s only does as it is told, so look at the call in %s (%s:%d).",
                           top->function, frame->function, frame->file, frame->line);
}

static char *site_of(const Report *report)
{
    const Frame *frame = identity_frame(report);
    return frame ? cause_site(report, frame) : NULL;
}

char *identity_finding(const Report *seen)
{
    const Report origin = by_origin(seen), *report = &origin;
    g_autofree char *site = site_of(report);
    const Frame *frame = identity_frame(report);
    if (!site || (frame == named_frame(report) && cause_is_alone(report, frame)))
        return function_id(report, true);
    g_autofree char *text = g_strconcat(report->kind, "\n", site, NULL);
    return hashed(report->kind, text);
}

static void add_fingerprint(GPtrArray *prints, const char *prefix, const Frame *frame, bool by_line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n", frame->file, frame->function);
    if (by_line)
        frame_append_code(text, frame_code(frame));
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

/* The function's id, and what its crashes would have in common with other symptoms. */
static GPtrArray *function_prints(const Report *report)
{
    GPtrArray *prints = g_ptr_array_new_with_free_func(g_free);
    Family family = report->info->family;
    const Frame *top = stack_innermost(report->stack, OWNER_LIBRARY);
    const Frame *releasing = releasing_frame(report->freed);
    g_ptr_array_add(prints, function_id(report, true));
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
    return prints;
}

static GPtrArray *cause_prints(const Report *report)
{
    GPtrArray *prints = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *site = site_of(report);
    g_autofree char *release = cause_release(report);
    /* One bad access has many kinds, but a leak or an overflow in its statement is another fault.
     */
    g_autofree char *text =
        site ? g_strconcat(report->info->family == FAMILY_ACCESS ? "" : report->kind, site, NULL)
             : NULL;
    if (text)
        g_ptr_array_add(prints, hashed("cause", text));
    if (release)
        g_ptr_array_add(prints, hashed("cause", release));
    return prints;
}

static GStrv as_vector(GPtrArray **prints)
{
    g_ptr_array_add(*prints, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(prints), false);
}

GStrv identity_fingerprints(const Report *seen)
{
    const Report origin = by_origin(seen), *report = &origin;
    g_autoptr(GPtrArray) causes = cause_prints(report);
    g_autoptr(GPtrArray) others = function_prints(report);
    return as_vector(causes->len > 0 ? &causes : &others);
}

static void add_alias(GPtrArray *aliases, const Report *report, const char *kind, bool has_lines)
{
    Report other = *report;
    other.kind = (char *)kind;
    g_autofree char *own = function_id(report, true);
    g_autofree char *alias = function_id(&other, has_lines);
    if (!g_str_equal(alias, own))
        g_ptr_array_add(aliases, g_steal_pointer(&alias));
}

GStrv identity_aliases(const Report *seen)
{
    const Report origin = by_origin(seen), *report = &origin;
    g_autoptr(GPtrArray) causes = cause_prints(report);
    g_autoptr(GPtrArray) aliases = function_prints(report);
    if (causes->len == 0)
        g_ptr_array_set_size(aliases, 0);
    /* A build that merged the function's failures gave them no line. */
    add_alias(aliases, report, report->kind, false);
    /* All the overruns of a helper share its line, whatever memory they are in. */
    if (symptom_of(report) == SYMPTOM_BOUNDS && identity_frame(report) != named_frame(report)) {
        for (const char *const *kind =
                 STRINGS("heap-buffer-overflow", "stack-buffer-overflow", "global-buffer-overflow");
             *kind; kind++)
            add_alias(aliases, report, *kind, true);
    }
    return as_vector(&aliases);
}

void identity_describe(const Report *report, Json *row)
{
    g_auto(GStrv) fingerprints = identity_fingerprints(report);
    g_auto(GStrv) aliases = identity_aliases(report);
    json_set(row, "fingerprints", json_from_strv(fingerprints));
    json_set(row, "aliases", json_from_strv(aliases));
}

/* The names of the library's functions on a stack, innermost first. */
static GPtrArray *library_functions(const GPtrArray *stack)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == OWNER_LIBRARY)
            g_ptr_array_add(names, frame->function);
    }
    return names;
}

bool identity_recurs(const Report *one, const Report *other)
{
    Family family = one->info->family;
    if (family != other->info->family)
        return false;
    g_autoptr(GPtrArray) ones = library_functions(one->stack);
    g_autoptr(GPtrArray) others = library_functions(other->stack);
    if (family == FAMILY_HANG || family == FAMILY_RECURSION || !ones->len || !others->len)
        return true;
    return g_ptr_array_find_with_equal_func(others, ones->pdata[0], g_str_equal, NULL) ||
           g_ptr_array_find_with_equal_func(ones, others->pdata[0], g_str_equal, NULL) ||
           (ones->len > 1 && others->len > 1 && g_str_equal(ones->pdata[1], others->pdata[1]));
}

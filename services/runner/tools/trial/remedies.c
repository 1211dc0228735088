#include "remedies.h"

#include "apimodel/name.h"
#include "base/text.h"

#include <string.h>

#define MAX_PARTNERS 8
#define BEGINNING_WORDS "begin start open prepare load read parse header set init* config*"
#define FINISHING_WORDS "finish* final* fini end close complete"
#define WORD_BONUS 6 /* worth so many letters of a shared name */

typedef enum {
    LIFETIME = 1 << 0, /* memory is used or freed after its end, or by the wrong means */
    LEAK = 1 << 1,
    BOUNDS = 1 << 2,
    REFUSAL = 1 << 3, /* a null or wild pointer, a failed assertion, an exit */
    ARITHMETIC = 1 << 4,
    EXCESS = 1 << 5,  /* of time, memory or stack */
    MISREAD = 1 << 6, /* the harness itself read what it was given */
} Symptom;

#define NOT_MISREAD (~(unsigned)MISREAD)
#define OF_STATE (LIFETIME | LEAK | REFUSAL | EXCESS)

/* Tried in this order, each on the arguments that have all of some marks and none of others. */
static const struct Row {
    unsigned symptoms;
    const char *kind;
    unsigned with;
    unsigned without;
    const char *rule;
    const char *meaning;
} rows[] =
    {
        /* clang-format off */
    {REFUSAL,     "object",   MARK_CHECKED, 0,          "present",          "it must not be null"},
    {REFUSAL,     "bytes",    MARK_CHECKED, 0,          "present",          "it must not be null"},
    {REFUSAL,     "callback", MARK_CHECKED, 0,          "present",          "it must not be null"},
    {LEAK,        "result",   0,            MARK_OWNED, "owned",            "the caller must release it"},
    {LEAK,        "memory",   0,            MARK_OWNED, "owned",            "the caller must release it"},
    {LEAK,        "object",   MARK_TAKEN,   0,          "taken-on-success", "it stays the caller's if the call fails"},
    {LEAK,        "object",   MARK_TAKEN,   0,          "kept",             "it stays the caller's"},
    {LEAK,        "bytes",    MARK_TAKEN,   0,          "lent",             "it stays the caller's"},
    {LIFETIME,    "bytes",    0,            MARK_TAKEN, "taken-on-success", "the library takes it over if the call succeeds"},
    {LEAK,        "object",   0,            MARK_TAKEN, "owned",            "the call gives it back to the caller"},
    {LIFETIME,    "object",   0,            MARK_FIRST, "taken-on-success", "the library takes it over if the call succeeds"},
    {LIFETIME,    "object",   0,            MARK_FIRST, "taken",            "the library takes it over"},
    {LIFETIME,    "object",   MARK_FIRST,   0,          "changed",          "the call ends other handles into it"},
    {LIFETIME,    "result",   MARK_OWNED,   0,          "borrowed",         "it stays the library's"},
    {LIFETIME,    "memory",   MARK_OWNED,   0,          "borrowed",         "it stays the library's"},
    {LIFETIME,    "object",   0,            MARK_KEPT,  "kept",             "the library goes on using it after the call"},
    {LIFETIME,    "object",   MARK_FIRST,   0,          "taken",            "the library releases it"},
    {LIFETIME,    "bytes",    0,            MARK_TAKEN, "taken",            "the library takes it over"},
    {MISREAD,     "memory",   0,            0,          "zero",             "it is no terminated string"},
    {NOT_MISREAD, "number",   0,            0,          "unsigned",         "it must be neither negative nor huge"},
    {NOT_MISREAD, "number",   0,            0,          "small",            "it has a range"},
    {NOT_MISREAD, "number",   0,            0,          "zero",             "it has a range"},
    {REFUSAL,     "object",   MARK_FIRST,   0,          "fed",              "it must have its input or output first"},
    {MISREAD | OF_STATE,
                  "callback", 0,            0,          "null",             "a stub will not do for it"},
}, skipping_rows[] = {
    {OF_STATE,    "object",   0,            MARK_FIRST, "apart",            "it must be no part of the first object"},
    {OF_STATE,    "object",   0,            MARK_FIRST, "child",            "it must be a part of the first object"},
    {REFUSAL,     "object",   MARK_FIRST,   0,          "fresh",            "it can only be set up before it is used"},
    {OF_STATE,    "object",   MARK_FIRST,   0,          "spent-on-failure", "it can only be released once the call has failed"},
      /* clang-format on */
};

static bool is_one_of(const Report *report, const char *const *kinds)
{
    return text_index(kinds, report->kind) >= 0;
}

static Symptom symptom_of(const Report *report)
{
    Family family = report->info->family;
    if (g_str_equal(report->kind, KIND_LEAK))
        return LEAK;
    if (is_one_of(report, STRINGS("heap-use-after-free", "double-free", "bad-free",
                                  "alloc-dealloc-mismatch", "new-delete-type-mismatch")))
        return LIFETIME;
    if (family == FAMILY_ACCESS && stack_actor(report->stack) == OWNER_HARNESS)
        return MISREAD;
    if (family == FAMILY_GIVING_UP ||
        is_one_of(report, STRINGS(KIND_NULL, "invalid-null-argument", "invalid-address")))
        return REFUSAL;
    return family == FAMILY_ACCESS ? BOUNDS : family == FAMILY_OPERATION ? ARITHMETIC : EXCESS;
}

/* False for a rule that could avoid the crash only by chance, and at a cost. */
static bool is_plausible(const struct Row *row, const Argument *argument, const Trace *trace,
                         bool skips)
{
    const Called *called = trace_find(trace, argument->operation);
    if (g_str_equal(row->rule, "fresh") && !name_has(called->name, "set"))
        return false;
    if (skips)
        return argument->operation == trace->culprit.name && called->number > 0;
    /* A result can only be the lost memory if its call allocated that, or took it out. */
    if (g_str_equal(row->rule, "owned"))
        return called->is_active || called->changes;
    /* It takes a result to keep the first object. */
    if (g_str_equal(row->rule, "kept") && argument->marks & MARK_FIRST)
        return trace_has_argument(trace, called->name, "result", MARK_OWNED) ||
               trace_has_argument(trace, called->name, "handle", MARK_OWNED);
    return true;
}

/* Whether the rule would only keep the harness from a value that the library offers to take. */
static bool is_flaw(const struct Row *row, const Argument *argument, Symptom symptom)
{
    if (!g_str_equal(row->kind, "number") || g_str_equal(row->rule, "unsigned"))
        return false;
    return (argument->marks & MARK_CHECKED && symptom & (BOUNDS | LIFETIME)) ||
           (argument->marks & MARK_DECLARED && symptom & (BOUNDS | ARITHMETIC | EXCESS));
}

static void add_row(GArray *remedies, const struct Row *row, const Trace *trace, Symptom symptom,
                    bool skips)
{
    /* The latest call is the likeliest to be at fault. */
    for (guint i = trace->arguments->len; row->symptoms & symptom && i-- > 0;) {
        const Argument *argument = &g_array_index(trace->arguments, Argument, i);
        bool fits = trace_find(trace, argument->operation) &&
                    g_str_equal(row->kind, argument->kind) &&
                    (argument->marks & (row->with | row->without)) == row->with;
        if (fits && is_plausible(row, argument, trace, skips))
            g_array_append_val(remedies,
                               ((Remedy){argument->operation, argument->name, row->rule,
                                         row->meaning, skips, !is_flaw(row, argument, symptom)}));
    }
}

static void add_order(GArray *remedies, const char *operation, const char *other, bool is_after)
{
    Remedy remedy = {operation,
                     other,
                     is_after ? "after" : "never-after",
                     is_after ? "it must follow that call" : "it must not follow that call",
                     !is_after,
                     true};
    g_array_append_val(remedies, remedy);
}

typedef struct {
    const char *name;
    int score;
} Partner;

static int best_first(const void *one, const void *other)
{
    return ((const Partner *)other)->score - ((const Partner *)one)->score;
}

/* The operations that were not called and are named most like `name`, or with one of these words.
 */
static GArray *partners_of(const Trace *trace, const char *name, const char *words)
{
    GArray *partners = g_array_new(false, false, sizeof(Partner));
    for (guint i = 0; i < trace->names->len; i++) {
        const char *other = trace->names->pdata[i];
        Partner partner = {other, name_affinity(name, other) + WORD_BONUS * name_has(other, words)};
        if (!trace_find(trace, other))
            g_array_append_val(partners, partner);
    }
    g_array_sort(partners, best_first);
    return g_array_set_size(partners, MIN(partners->len, MAX_PARTNERS));
}

static void add_predecessors(GArray *remedies, const Trace *trace, bool only_beginnings)
{
    g_autoptr(GArray) partners = partners_of(trace, trace->culprit.name, BEGINNING_WORDS);
    for (guint i = 0; i < partners->len; i++) {
        const char *partner = g_array_index(partners, Partner, i).name;
        if (!only_beginnings || name_has(partner, BEGINNING_WORDS))
            add_order(remedies, trace->culprit.name, partner, true);
    }
}

/* An object may hold something that only its last call hands out or lets go of. */
static void add_finishers(GArray *remedies, const Trace *trace)
{
    for (guint i = 0; i < trace->arguments->len; i++) {
        const Argument *made = &g_array_index(trace->arguments, Argument, i);
        if (!g_str_equal(made->kind, "result") || !(made->marks & MARK_OWNED))
            continue;
        g_autoptr(GArray) partners = partners_of(trace, made->operation, FINISHING_WORDS);
        for (guint j = 0; j < partners->len; j++) {
            Remedy remedy = {
                made->operation, g_array_index(partners, Partner, j).name,
                "finished-by",   "its object must go through that call before it is released",
                false,           true};
            if (name_has(remedy.argument, FINISHING_WORDS))
                g_array_append_val(remedies, remedy);
        }
    }
}

static void add_empty_makers(GArray *remedies, const Trace *trace)
{
    for (guint i = 0; i < trace->arguments->len; i++) {
        const Argument *made = &g_array_index(trace->arguments, Argument, i);
        const Called *maker = trace_find(trace, made->operation);
        Remedy remedy = {
            made->operation, "-", "off", "its object is only a placeholder", true, true};
        if (maker && maker->is_bare && g_str_equal(made->kind, "handle"))
            g_array_append_val(remedies, remedy);
    }
}

/* The calls that changed something come first, the latest of them before the others. */
static void add_exclusions(GArray *remedies, const Trace *trace, bool of_itself, bool of_others)
{
    const char *culprit = trace->culprit.name;
    for (int changes = 1; changes >= 0; changes--) {
        for (guint i = 0; i < trace->calls->len; i++) {
            const Called *other =
                &g_array_index(trace->calls, Called, changes ? trace->calls->len - 1 - i : i);
            if (other->changes == changes && (other->name == culprit ? of_itself : of_others))
                add_order(remedies, culprit, other->name, false);
        }
    }
}

GArray *remedies_for(const Report *report, const Trace *trace, bool is_known_to_work)
{
    GArray *remedies = g_array_new(false, false, sizeof(Remedy));
    Symptom symptom = symptom_of(report);
    const char *culprit = trace->culprit.name;
    bool is_assertion = g_str_equal(report->kind, KIND_ASSERTION);
    if (is_assertion)
        add_order(remedies, culprit, culprit, false);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        add_row(remedies, &rows[i], trace, symptom, false);
    /* Any edit might fill what a working accessor found empty, and that makes it no contract. */
    bool is_accessor = is_known_to_work && !trace->culprit.changes && !is_assertion;
    if (symptom == REFUSAL && trace->culprit.number > 0)
        add_predecessors(remedies, trace, is_accessor);
    if (g_str_equal(report->kind, KIND_NULL) && !is_known_to_work)
        add_empty_makers(remedies, trace);
    if (symptom == LEAK)
        add_finishers(remedies, trace);
    for (size_t i = 0; i < G_N_ELEMENTS(skipping_rows); i++)
        add_row(remedies, &skipping_rows[i], trace, symptom, true);
    if (symptom & OF_STATE && !trace->culprit.keeps)
        add_exclusions(remedies, trace, !is_assertion,
                       is_known_to_work && (is_assertion || trace->culprit.number > 0));
    return remedies;
}

static bool asserts_on_entry(const Report *report)
{
    return g_str_equal(report->kind, KIND_ASSERTION) &&
           stack_innermost(report->stack, OWNER_LIBRARY) ==
               stack_outermost(report->stack, OWNER_LIBRARY);
}

/* Such calls build no cycle and no giant, so what they cost is up to the document. */
static bool only_reads(const Trace *trace)
{
    bool has_document = false;
    for (guint i = 0; i < trace->calls->len; i++) {
        const Called *called = &g_array_index(trace->calls, Called, i);
        if (!called->takes_document && (called->changes || called->keeps ||
                                        trace_has_argument(trace, called->name, "number", 0)))
            return false;
        has_document |= called->takes_document;
    }
    return has_document;
}

static Judgement judge(const Report *report, const Trace *trace, Circumstances circumstances)
{
    Symptom symptom = symptom_of(report);
    Called culprit = trace->culprit;
    bool is_main = culprit.name && culprit.number == 0;
    const char *pause = "paused";
    const char *drop = circumstances.has_completed || is_main ? pause : "off";
    bool is_one_call = circumstances.steps <= 1;
    if (symptom == MISREAD ||
        !(stack_innermost(report->stack, OWNER_LIBRARY) || report_is_cut_short(report)))
        return (Judgement){false, drop, "The fault is in the harness's own code."};
    if (symptom & (BOUNDS | ARITHMETIC))
        return (Judgement){true, pause, "No size or number that the harness chose explains it."};
    if (asserts_on_entry(report) && !(is_main && is_one_call))
        return (Judgement){false, drop,
                           "The function asserts a condition that the harness does not meet."};
    if (is_one_call && culprit.takes_document && (circumstances.has_completed || is_main))
        return (Judgement){true, pause, "It depends only on the bytes that one call is given."};
    if (!circumstances.has_completed)
        return (Judgement){
            false, drop,
            "The call never works, so it needs something that the harness does not know of."};
    if (symptom == REFUSAL || (symptom == EXCESS && (is_one_call || only_reads(trace))))
        return (Judgement){true, pause,
                           "The call works for other inputs, and no rule avoids this."};
    return (Judgement){
        false, pause,
        "It takes calls whose ownership or order no rule describes, which leaves a doubt."};
}

/* The main operation always stays. If it crashes only after another step, that one goes. */
Judgement remedies_judge(const Report *report, const Trace *trace, Circumstances circumstances)
{
    Judgement judgement = judge(report, trace, circumstances);
    const Called *other = circumstances.steps > 1 ? trace_last_other_step(trace) : NULL;
    if (trace->culprit.number > 0)
        judgement.operation = trace->culprit.name;
    else if (other)
        judgement.operation = other->name;
    return judgement;
}

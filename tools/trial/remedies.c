#include "remedies.h"

#include "apimodel/name.h"
#include "crash/symptom.h"

#include <string.h>

#define MAX_PARTNERS 8
#define WORD_BONUS 6 /* worth so many letters of a shared name */

#define NOT_MISREAD (~(unsigned)SYMPTOM_MISREAD)
#define OF_STATE (SYMPTOM_LIFETIME | SYMPTOM_LEAK | SYMPTOM_REFUSAL | SYMPTOM_EXCESS)

/* So that the tables fit their lines. */
enum {
    LIFETIME = SYMPTOM_LIFETIME,
    LEAK = SYMPTOM_LEAK,
    BOUNDS = SYMPTOM_BOUNDS,
    REFUSAL = SYMPTOM_REFUSAL,
    ARITHMETIC = SYMPTOM_ARITHMETIC,
    EXCESS = SYMPTOM_EXCESS,
    MISREAD = SYMPTOM_MISREAD,
};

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

/* False for a rule that could avoid the crash only by chance, and at a cost. */
static bool is_plausible(const struct Row *row, const Argument *argument, const Trace *trace,
                         bool skips)
{
    const Called *called = trace_find(trace, argument->operation);
    if (g_str_equal(row->rule, "fresh") && !name_has(called->name, WORDS_SET))
        return false;
    if (skips)
        return argument->operation == trace->culprit.name && !called->is_main;
    /* The source shows that the call neither frees such an object nor stores it. */
    if (g_str_has_prefix(row->rule, "taken") && row->symptoms == LIFETIME &&
        argument->marks & MARK_DECLARED)
        return false;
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
    return (argument->marks & MARK_CHECKED && symptom & (SYMPTOM_BOUNDS | SYMPTOM_LIFETIME)) ||
           (argument->marks & MARK_DECLARED &&
            symptom & (SYMPTOM_BOUNDS | SYMPTOM_ARITHMETIC | SYMPTOM_EXCESS));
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
static GArray *partners_of(const Trace *trace, const char *name, Words words)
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
    g_autoptr(GArray) partners = partners_of(trace, trace->culprit.name, WORDS_BEGINNING);
    for (guint i = 0; i < partners->len; i++) {
        const char *partner = g_array_index(partners, Partner, i).name;
        if (!only_beginnings || name_has(partner, WORDS_BEGINNING))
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
        g_autoptr(GArray) partners = partners_of(trace, made->operation, WORDS_COMPLETING);
        for (guint j = 0; j < partners->len; j++) {
            Remedy remedy = {
                made->operation, g_array_index(partners, Partner, j).name,
                "finished-by",   "its object must go through that call before it is released",
                false,           true};
            if (name_has(remedy.argument, WORDS_COMPLETING))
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
    if (symptom == SYMPTOM_REFUSAL && !trace->culprit.is_main)
        add_predecessors(remedies, trace, is_accessor);
    if (g_str_equal(report->kind, KIND_NULL) && !is_known_to_work)
        add_empty_makers(remedies, trace);
    if (symptom == SYMPTOM_LEAK)
        add_finishers(remedies, trace);
    for (size_t i = 0; i < G_N_ELEMENTS(skipping_rows); i++)
        add_row(remedies, &skipping_rows[i], trace, symptom, true);
    if (symptom & OF_STATE && !trace->culprit.keeps)
        add_exclusions(remedies, trace, !is_assertion,
                       is_known_to_work && (is_assertion || !trace->culprit.is_main));
    return remedies;
}

/* The main operation always stays. If it crashes only after another step, that one goes. */
Evasion remedies_evade(const Report *report, const Trace *trace, guint steps, bool has_completed)
{
    Called culprit = trace->culprit;
    const Called *other = steps > 1 ? trace_last_other_step(trace) : NULL;
    bool may_work = has_completed || culprit.is_main ||
                    symptom_of(report) & (SYMPTOM_BOUNDS | SYMPTOM_ARITHMETIC);
    return (Evasion){culprit.name && !culprit.is_main ? culprit.name
                     : other                          ? other->name
                                                      : NULL,
                     may_work};
}

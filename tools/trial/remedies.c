#include "remedies.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "crash/symptom.h"

#include <string.h>

/* Beside the marks of a Value: it is the first of the operation's objects. */
#define MARK_FIRST (1U << 16)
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
    {BOUNDS | REFUSAL,
                  "bytes",    0,            0,          "not-empty",        "it fails at once if that is empty"},
    {OF_STATE,    "object",   0,            MARK_FIRST, "apart",            "it must be no part of the first object"},
    {OF_STATE,    "object",   0,            MARK_FIRST, "child",            "it must be a part of the first object"},
    {REFUSAL,     "object",   MARK_FIRST,   0,          "fresh",            "it can only be set up before it is used"},
    {OF_STATE,    "object",   MARK_FIRST,   0,          "spent-on-failure", "it can only be released once the call has failed"},
      /* clang-format on */
};

typedef struct {
    const Report *report;
    const Calls *calls;
    const Call *suspect;
    GArray *remedies;
} Offer;

static const Call *find_call(const Calls *calls, const char *operation)
{
    for (guint i = 0; operation && i < calls->calls->len; i++) {
        if (g_str_equal(calls_at(calls, i)->operation, operation))
            return calls_at(calls, i);
    }
    return NULL;
}

/* With no `kind`, of any. */
static const Value *find_value(const Call *call, const char *kind, unsigned marks)
{
    for (guint i = 0; call && i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if ((!kind || g_str_equal(value->kind, kind)) && (value->marks & marks) == marks)
            return value;
    }
    return NULL;
}

static bool changes(const Call *call)
{
    return find_value(call, NULL, MARK_CHANGED);
}

Calls *remedies_read_calls(const char *output)
{
    Calls *calls = calls_read(output, NULL);
    for (guint i = calls->calls->len; i-- > 0;) {
        if (find_call(calls, calls_at(calls, i)->operation) != calls_at(calls, i))
            g_ptr_array_remove_index(calls->calls, i);
    }
    return calls;
}

/* Where memory was lost or misused, the call that allocated it is seldom the one at fault. */
const Call *remedies_suspect(const Report *report, const Calls *calls)
{
    bool is_late = report->freed->len > 0 || g_str_equal(report->kind, KIND_LEAK);
    const Call *suspect = is_late ? NULL : find_call(calls, stack_operation(report->stack));
    for (guint i = 0; is_late && i < calls->calls->len; i++) {
        if (find_value(calls_at(calls, i), NULL, MARK_KEPT))
            suspect = calls_at(calls, i);
    }
    return suspect || !calls->calls->len ? suspect : calls_at(calls, calls->calls->len - 1);
}

bool remedies_has_argument(const Calls *calls, const char *operation, const char *kind,
                           unsigned marks)
{
    return find_value(find_call(calls, operation), kind, marks);
}

/* Without a maker, no call on its objects could be fuzzed. */
static bool makes(const Call *call)
{
    return find_value(call, "result", MARK_OWNED);
}

static Remedy remedy_of(const Call *call, const char *argument, const char *rule,
                        const char *meaning, bool skips)
{
    return (Remedy){g_intern_string(call->operation),
                    g_intern_string(argument),
                    rule,
                    meaning,
                    skips,
                    true,
                    call->is_main};
}

static void add(const Offer *offer, Remedy remedy)
{
    g_array_append_val(offer->remedies, remedy);
}

/* False for a rule that could avoid the crash only by chance, and at a cost. */
static bool is_plausible(const Offer *offer, const struct Row *row, const Call *call,
                         unsigned marks, bool skips)
{
    if (g_str_equal(row->rule, "fresh") && !name_has(call->operation, WORDS_SET))
        return false;
    if (skips)
        return call == offer->suspect && (!call->is_main || g_str_equal(row->kind, "bytes"));
    /* The source shows that the call neither frees nor stores the object that it works on. */
    if (g_str_equal(row->rule, "taken") && row->with & MARK_FIRST && marks & MARK_DECLARED)
        return false;
    /* A result can only be the lost memory if its call allocated that, or took it out. */
    if (g_str_equal(row->rule, "owned"))
        return changes(call) || !g_strcmp0(call->operation, stack_operation(offer->report->stack));
    /* It takes a result to keep the first object. */
    if (g_str_equal(row->rule, "kept") && marks & MARK_FIRST)
        return find_value(call, "result", MARK_OWNED) || find_value(call, "handle", MARK_OWNED);
    return true;
}

/* Whether the rule would only keep the harness from a value that the library offers to take. */
static bool hides_offered_value(const struct Row *row, unsigned marks, Symptom symptom)
{
    if (!g_str_equal(row->kind, "number") || g_str_equal(row->rule, "unsigned"))
        return false;
    return (marks & MARK_CHECKED && symptom & (SYMPTOM_BOUNDS | SYMPTOM_LIFETIME)) ||
           (marks & MARK_DECLARED &&
            symptom & (SYMPTOM_BOUNDS | SYMPTOM_ARITHMETIC | SYMPTOM_EXCESS));
}

/* The latest call is the likeliest to be at fault. */
static void add_row(const Offer *offer, const struct Row *row, bool skips)
{
    Symptom symptom = symptom_of(offer->report);
    for (guint i = offer->calls->calls->len; row->symptoms & symptom && i-- > 0;) {
        const Call *call = calls_at(offer->calls, i);
        for (guint j = call->values->len; j-- > 0;) {
            const Value *value = call_value_at(call, j);
            unsigned marks =
                value->marks | (value == find_value(call, "object", 0) ? MARK_FIRST : 0);
            if (!g_str_equal(row->kind, value->kind) ||
                (marks & (row->with | row->without)) != row->with ||
                !is_plausible(offer, row, call, marks, skips))
                continue;
            Remedy remedy = remedy_of(call, value->label, row->rule, row->meaning, skips);
            remedy.must_go_on |= makes(call) && call != offer->suspect;
            remedy.is_lasting = !hides_offered_value(row, marks, symptom);
            add(offer, remedy);
        }
    }
}

static void add_exclusion(const Offer *offer, const Call *other)
{
    add(offer, remedy_of(offer->suspect, other->operation, "never-after",
                         "it must not follow that call", true));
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
static GArray *partners_of(const Calls *calls, const Call *call, Words words)
{
    GArray *partners = g_array_new(false, false, sizeof(Partner));
    for (guint i = 0; i < calls->operations->len; i++) {
        const char *other = calls->operations->pdata[i];
        Partner partner = {other, name_affinity(call->operation, other) +
                                      WORD_BONUS * name_has(other, words)};
        if (!find_call(calls, other))
            g_array_append_val(partners, partner);
    }
    g_array_sort(partners, best_first);
    return g_array_set_size(partners, MIN(partners->len, MAX_PARTNERS));
}

static void add_predecessors(const Offer *offer, bool only_beginnings)
{
    g_autoptr(GArray) partners = partners_of(offer->calls, offer->suspect, WORDS_BEGINNING);
    for (guint i = 0; i < partners->len; i++) {
        const char *partner = g_array_index(partners, Partner, i).name;
        if (!only_beginnings || name_has(partner, WORDS_BEGINNING))
            add(offer,
                remedy_of(offer->suspect, partner, "after", "it must follow that call", false));
    }
}

/* An object may hold something that only its last call hands out or lets go of. */
static void add_finishers(const Offer *offer, const Call *maker)
{
    g_autoptr(GArray) partners = partners_of(offer->calls, maker, WORDS_COMPLETING);
    for (guint i = 0; i < partners->len; i++) {
        const char *partner = g_array_index(partners, Partner, i).name;
        if (name_has(partner, WORDS_COMPLETING))
            add(offer,
                remedy_of(maker, partner, "finished-by",
                          "its object must go through that call before it is released", false));
    }
}

static bool is_given_nothing(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        if (!g_strv_contains(STRINGS("result", "handle", "memory"), call_value_at(call, i)->kind))
            return false;
    }
    return true;
}

/* The calls that changed something come first, the latest of them before the others. */
static void add_exclusions(const Offer *offer, bool of_itself, bool of_others)
{
    guint count = offer->calls->calls->len;
    for (int changing = 1; changing >= 0; changing--) {
        for (guint i = 0; i < count; i++) {
            const Call *other = calls_at(offer->calls, changing ? count - 1 - i : i);
            if (changes(other) == changing && (other == offer->suspect ? of_itself : of_others))
                add_exclusion(offer, other);
        }
    }
}

GArray *remedies_for(const Report *report, const Calls *calls, bool is_known_to_work)
{
    const Call *suspect = remedies_suspect(report, calls);
    Offer offer = {report, calls, suspect, g_array_new(false, false, sizeof(Remedy))};
    Symptom symptom = symptom_of(report);
    bool is_assertion = g_str_equal(report->kind, KIND_ASSERTION);
    if (is_assertion)
        add_exclusion(&offer, suspect);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        add_row(&offer, &rows[i], false);
    /* Any edit might fill what a working accessor found empty, and that makes it no contract. */
    if (symptom == SYMPTOM_REFUSAL && !suspect->is_main)
        add_predecessors(&offer, is_known_to_work && !changes(suspect) && !is_assertion);
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *maker = calls_at(calls, i);
        if (g_str_equal(report->kind, KIND_NULL) && !is_known_to_work &&
            find_value(maker, "handle", 0) && is_given_nothing(maker))
            add(&offer, remedy_of(maker, "-", "off", "its object is only a placeholder", true));
        if (symptom == SYMPTOM_LEAK && find_value(maker, "result", MARK_OWNED))
            add_finishers(&offer, maker);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(skipping_rows); i++)
        add_row(&offer, &skipping_rows[i], true);
    if (symptom & OF_STATE && !find_value(suspect, NULL, MARK_KEPT))
        add_exclusions(&offer, !is_assertion,
                       is_known_to_work && (is_assertion || !suspect->is_main));
    return offer.remedies;
}

/* The main operation always stays. If it crashes only after another step, that one goes. */
Remedy remedies_last_resort(const Report *report, const Calls *calls, guint steps,
                            bool is_known_to_work)
{
    const Call *call = remedies_suspect(report, calls);
    if (makes(call) && g_str_equal(report->kind, KIND_LEAK))
        call = calls_at(calls, calls->calls->len - 1);
    bool may_work = is_known_to_work || (call && call->is_main) ||
                    symptom_of(report) & (SYMPTOM_BOUNDS | SYMPTOM_ARITHMETIC);
    for (guint i = calls->calls->len; call && call->is_main && steps > 1 && i-- > 0;)
        call =
            calls_at(calls, i)->is_step && !makes(calls_at(calls, i)) ? calls_at(calls, i) : call;
    return call && !call->is_main ? remedy_of(call, "-", may_work ? "paused" : "off", "", true)
                                  : (Remedy){0};
}

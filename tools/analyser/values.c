#include "values.h"

#include "apimodel/name.h"
#include "roles.h"

#include <string.h>

#define MAX_VALUES 24
#define MAX_PASSED_VALUES 16 /* which leaves room for the bounds that no caller goes near */
#define MAX_TEXTS 12
#define MAX_TEXT_BYTES 200
#define MAX_CANDIDATES 96
#define MAX_CALLEE_DEPTH 2 /* many public functions only pass their arguments on */
#define MAX_CALLEES 32

typedef struct {
    const char *text;        /* or NULL for a number */
    const NamedNumber *term; /* if the number has a name */
    gint64 number;
    int callers;
} Candidate;

struct Values {
    Api *api;
    const NamedNumbers *numbers;
    GHashTable *candidates; /* an array of Candidate for each ApiParameter that has any */
};

Values *values_new(Api *api, const NamedNumbers *numbers)
{
    Values *values = g_new(Values, 1);
    *values = (Values){api, numbers,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return values;
}

void values_free(Values *values)
{
    g_hash_table_unref(values->candidates);
    g_free(values);
}

static bool takes_text(const ApiType *type)
{
    return api_is_memory(type) || api_is_text_class(type);
}

static bool takes_number(const ApiType *type)
{
    return type->kind >= KIND_BOOL && type->kind <= KIND_ENUM && !type->pointers &&
           (!type->is_reference || type->is_const);
}

static bool fits(const ApiType *type, gint64 number)
{
    if (type->kind == KIND_BOOL)
        return number == 0 || number == 1;
    if (type->size < 1 || type->size > 4)
        return number != G_MININT64; /* which no literal spells */
    gint64 count = (gint64)1 << (8 * type->size);
    return number >= -count / 2 && number < count;
}

static bool suits(const Api *api, const ApiType *type, Candidate candidate)
{
    if (candidate.text)
        return takes_text(type) && strlen(candidate.text) <= MAX_TEXT_BYTES &&
               api_is_literal(candidate.text);
    if (!takes_number(type) || !fits(type, candidate.number))
        return false;
    const NamedNumber *term = candidate.term;
    if (type->kind != KIND_ENUM)
        return !term || !term->is_scoped;
    if (term && term->enumeration)
        return g_str_equal(term->enumeration, type->base);
    return term && !api_is_cpp(api);
}

static GArray *candidates_of(Values *values, const ApiParameter *parameter)
{
    GArray *candidates = g_hash_table_lookup(values->candidates, parameter);
    if (!candidates) {
        candidates = g_array_new(false, false, sizeof(Candidate));
        g_hash_table_insert(values->candidates, (ApiParameter *)parameter, candidates);
    }
    return candidates;
}

static void add(Values *values, const ApiParameter *parameter, Candidate candidate)
{
    if (!suits(values->api, &parameter->type, candidate))
        return;
    GArray *candidates = candidates_of(values, parameter);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *same = &g_array_index(candidates, Candidate, i);
        if (same->text == candidate.text && same->number == candidate.number) {
            same->callers += candidate.callers;
            same->term = same->term ? same->term : candidate.term;
            return;
        }
    }
    if (candidates->len < (candidate.callers ? MAX_CANDIDATES : 2 * MAX_CANDIDATES))
        g_array_append_val(candidates, candidate);
}

static Candidate candidate_of(const Values *values, Constant constant, int callers)
{
    const NamedNumber *term =
        constant.name ? named_numbers_find(values->numbers, constant.name) : NULL;
    bool is_named = term && term->number == constant.number;
    return (Candidate){constant.text, is_named ? term : NULL, constant.number, callers};
}

void values_count(Values *values, const ApiParameter *parameter, Constant constant)
{
    add(values, parameter, candidate_of(values, constant, 1));
}

static void add_compared(Values *values, const ApiParameter *parameter, const Body *body,
                         guint position, int depth)
{
    for (guint i = 0; i < body->comparisons->len; i++) {
        Comparison comparison = g_array_index(body->comparisons, Comparison, i);
        if (!(comparison.value->aliases & 1U << position))
            continue;
        add(values, parameter, candidate_of(values, comparison.constant, 0));
        guint64 bound = (guint64)comparison.constant.number;
        if (comparison.is_bound) {
            add(values, parameter, (Candidate){.number = (gint64)(bound - 1)});
            add(values, parameter, (Candidate){.number = (gint64)(bound + 1)});
        }
    }
    int followed = 0;
    for (guint i = 0; depth < MAX_CALLEE_DEPTH && i < body->calls->len; i++) {
        const Call *call = body->calls->pdata[i];
        for (guint j = 0; call->target && j < MIN(call->arguments->len, API_MAX_PARAMETERS); j++) {
            const Value *argument = call->arguments->pdata[j];
            if (argument && argument->aliases & 1U << position && followed++ < MAX_CALLEES)
                add_compared(values, parameter, call->target, j, depth + 1);
        }
    }
}

void values_add_compared(Values *values, const ApiParameter *parameter, const Body *body,
                         guint position)
{
    if (takes_number(&parameter->type) || takes_text(&parameter->type))
        add_compared(values, parameter, body, position, 0);
}

static void add_term(Values *values, const ApiParameter *parameter, const NamedNumber *term)
{
    add(values, parameter, (Candidate){.term = term, .number = term->number});
}

static bool is_chosen(const ApiParameter *parameter)
{
    return parameter->role == ROLE_FLAGS || parameter->role == ROLE_CHOICE ||
           parameter->role == ROLE_NUMBER || parameter->role == ROLE_INDEX;
}

/* A constant in a comment belongs to the parameter that was named last, or to the only one. */
static void add_documented(Values *values, const ApiFunction *function)
{
    const ApiParameter *subject = NULL;
    int chosen = 0;
    for (int i = 0; i < api_arity(function); i++) {
        if (is_chosen(api_parameter(function, i)))
            subject = chosen++ ? NULL : api_parameter(function, i);
    }
    if (chosen == 0)
        return;
    g_autofree char *comment = g_strdelimit(g_strdup(function->comment), "'\"", ' ');
    g_autoptr(GArray) tokens = tokens_split(comment, strlen(comment));
    for (const Token *at = tokens_span(tokens).first; at->kind != TOKEN_END; at++) {
        if (at->kind != TOKEN_WORD)
            continue;
        const char *word = token_text(at);
        const NamedNumber *term = named_numbers_find(values->numbers, word);
        bool is_no_prose = strchr(word, '_') || (word[1] && g_ascii_isupper(word[1]));
        if (term && subject && is_no_prose && !name_has(word, WORDS_STATUS))
            add_term(values, subject, term);
        if (name_has(word, WORDS_RETURN))
            subject = NULL;
        for (int i = 0; i < api_arity(function); i++) {
            if (g_str_equal(word, api_parameter(function, i)->name))
                subject = is_chosen(api_parameter(function, i)) ? api_parameter(function, i) : NULL;
        }
    }
}

static void add_families(Values *values, const ApiParameter *parameter, GArray *candidates)
{
    /* A bare number may get a name here, which is no reason to add that name's family too. */
    g_autoptr(GArray) found = g_array_copy(candidates);
    for (guint i = 0; i < MIN(found->len, MAX_VALUES); i++) {
        const NamedNumber *term = g_array_index(found, Candidate, i).term;
        g_autoptr(GPtrArray) family = term ? named_numbers_family(values->numbers, term) : NULL;
        for (guint j = 0; family && j < family->len; j++) {
            if (!name_has(((const NamedNumber *)family->pdata[j])->word, WORDS_STATUS))
                add_term(values, parameter, family->pdata[j]);
        }
    }
}

static void complete_mask(ApiParameter *parameter, const GArray *candidates)
{
    unsigned bits = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate candidate = g_array_index(candidates, Candidate, i);
        if (candidate.term && candidate.number > 0 && candidate.number <= G_MAXUINT &&
            (candidate.number & (candidate.number - 1)) == 0)
            bits |= (unsigned)candidate.number;
    }
    bool is_named =
        name_has(parameter->name, WORDS_FLAGS) || name_has(parameter->type.spelling, WORDS_FLAGS);
    if (parameter->type.kind == KIND_INTEGER && is_named && (bits & (bits - 1))) {
        parameter->mask |= bits;
        parameter->role = ROLE_FLAGS;
    }
}

static int most_usual_first(const void *one, const void *other)
{
    return ((const Candidate *)other)->callers - ((const Candidate *)one)->callers;
}

static void publish(Api *api, ApiParameter *parameter, const GArray *candidates)
{
    for (guint i = 0; i < candidates->len; i++) {
        Candidate candidate = g_array_index(candidates, Candidate, i);
        bool is_crowding = candidate.callers && !candidate.term && i >= MAX_PASSED_VALUES;
        if (candidate.text && parameter->texts->len < MAX_TEXTS) {
            g_ptr_array_add(parameter->texts, (char *)candidate.text);
        } else if (!candidate.text && parameter->values->len < MAX_VALUES && !is_crowding) {
            g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, candidate.number);
            g_ptr_array_add(parameter->values,
                            (char *)api_text(api, candidate.term ? candidate.term->name : digits));
        }
    }
}

/* Whether all that the function asserts of a number is that it is above zero. */
static bool need_only_be_positive(const ApiFunction *function, int position)
{
    g_autofree char *mention = g_strdup_printf("\\$%d\\b", position);
    bool is_mentioned = false;
    for (guint i = 0; i < function->guards->len; i++) {
        const char *guard = function->guards->pdata[i];
        if (!g_regex_match_simple(mention, guard, G_REGEX_RAW, 0))
            continue;
        if (!g_regex_match_simple("\\A\\(?\\$\\d+\\)?( (>|!=) 0)?\\z", guard, G_REGEX_RAW, 0))
            return false;
        is_mentioned = true;
    }
    return is_mentioned;
}

/* Such a number that sizes nothing is a limit, and a low one would keep input from going deep. */
static void add_limits(Values *values, const ApiFunction *function, int position)
{
    static const int limits[] = {16, 1, 3, 64};
    const ApiParameter *number = api_parameter(function, position);
    if (number->role != ROLE_NUMBER || number->uses & USE_SIZES ||
        !need_only_be_positive(function, position))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        add(values, number, (Candidate){.number = limits[i], .callers = 1});
}

void values_assign(Values *values, ApiFunction *function)
{
    add_documented(values, function);
    for (int i = 0; i < api_arity(function); i++) {
        ApiParameter *parameter = api_parameter(function, i);
        add_limits(values, function, i);
        GArray *candidates = g_hash_table_lookup(values->candidates, parameter);
        if (!candidates ||
            !(is_chosen(parameter) || api_is_input(parameter) || parameter->role == ROLE_FORMAT))
            continue;
        g_array_sort(candidates, most_usual_first);
        add_families(values, parameter, candidates);
        complete_mask(parameter, candidates);
        publish(values->api, parameter, candidates);
    }
}

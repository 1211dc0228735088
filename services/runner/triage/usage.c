#include "runner/triage/usage.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "runner/triage/preconditions.h"

#include <string.h>

/* Silence about a function means nothing in a library that is silent about most. */
#define TALKATIVE_SHARE 0.5
/* A class for the library's own use may still have a remark on a method or two. */
#define OFFERED_CLASS_SHARE (1.0 / 3)

#define FOR_ITS_OWN_USE                                                              \
    "^\\W*(internal|private)\\b|for internal use|internal use only|[@\\\\]internal|" \
    "not (part of|in) the public|(do not|don't|never) (call|use) (this )?directly"
#define STATES_AN_ORDER                                                                       \
    "\\b(must|only|before|until|no longer|invalid\\w*|undefined|not be (used|called)|do not|" \
    "cannot|afterwards)\\b"
/* "May also be called from a handler" and "must not be" confine nothing. */
#define FOR_CALLBACKS                                                                   \
    "(?<!not |also |never )\\bbe\\s+(called|used|invoked)\\s+(only\\s+)?"               \
    "(from\\s+)?(from|within|inside|in|during)\\s+(\\S+\\s+){0,3}(handler|call-?back)|" \
    "\\bonly\\s+(\\w+\\s+)?(from|within|inside|in|during)\\s+(\\S+\\s+){0,3}(handler|call-?back)"
#define FOR_ITERATIONS "\\b(inside|within|during)\\s+(the\\s+|an\\s+)?iteration"
#define PRECEDES                                                            \
    "(?i)\\b(?:should|must) (?:only )?be (?:used|called) (?:only )?before " \
    "(?:the first |any |calling )?(?:call (?:of|to) )?(\\w+)"
#define OF_FULL_CONTAINERS "front", "back", "top", "pop_front", "pop_back"
#define HELPER_WORDS "util utils utilities helper helpers"
#define VISITOR_WORDS "visitor listener handler observer"
#define LENGTH_WORDS "*len length size count bytes n"
#define READING_WORDS "pars* load* decod* read* from deserial*"
#define ENDING_WORDS                                                                            \
    "free* *free destroy* destruct* close end delete del dispose release unref decref cleanup " \
    "fini* final* term* deinit uninit done shutdown"

static const struct {
    const char *opens, *closes;
} pairs[] = {
    {"open", "close"}, {"begin", "end"},   {"start", "end"},  {"start", "stop"},
    {"push", "pop"},   {"enter", "leave"}, {"enter", "exit"}, {"lock", "unlock"},
};

/* A function is described if any of its overloads is. */
static bool is_described(const Api *api, const char *name, bool by_comment_too)
{
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *other = api->functions->pdata[i];
        if (g_str_equal(other->name, name) &&
            (other->examples > 0 || (by_comment_too && *other->comment)))
            return true;
    }
    return false;
}

/* Of the functions whose names start so, with the overloads of one name counted once. */
static double described_share(const Api *api, const char *prefix)
{
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) described = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (!g_str_has_prefix(function->name, prefix))
            continue;
        g_hash_table_add(all, (char *)function->name);
        if (function->examples > 0 || *function->comment)
            g_hash_table_add(described, (char *)function->name);
    }
    return (double)g_hash_table_size(described) / MAX(g_hash_table_size(all), 1);
}

static bool library_calls(const Api *api, const ApiFunction *function)
{
    for (guint i = 0; i < api->routines->len; i++) {
        if ((int)i != function->routine && api_calls(api->routines->pdata[i], function->routine))
            return true;
    }
    return false;
}

/* The function's class, or NULL. One of helpers has no objects, so the API lists no record of it.
 */
static char *class_of(const Api *api, const ApiFunction *function)
{
    size_t length = (size_t)(name_unqualified(function->name) - function->name);
    g_autofree char *scope = g_strndup(function->name, length - MIN(length, strlen("::")));
    bool is_class = *scope && (api_record(api, scope) || name_ends(scope, HELPER_WORDS));
    return is_class ? g_steal_pointer(&scope) : NULL;
}

static char *object_to_function(const Usage *usage, const ApiFunction *function)
{
    const Api *api = usage->api;
    /* A library's tests may well call what it reserves for itself. */
    if (comment_says(function->comment, FOR_ITS_OWN_USE))
        return g_strdup_printf("The crash takes a direct call of %s, which its comment reserves "
                               "for the library itself.",
                               function->name);
    if (is_described(api, function->name, false) || described_share(api, "") < TALKATIVE_SHARE)
        return NULL;

    g_autofree char *class = class_of(api, function);
    g_autofree char *prefix = class ? g_strconcat(class, "::", NULL) : NULL;
    bool is_helper = class && name_ends(class, HELPER_WORDS) && library_calls(api, function);
    bool is_unoffered =
        class ? described_share(api, prefix) < OFFERED_CLASS_SHARE || is_helper
              : !is_described(api, function->name, true) && library_calls(api, function);
    if (!is_unoffered ||
        usage->manual_mentions(name_unqualified(class ? class : function->name), usage->context))
        return NULL;
    return g_strdup_printf("The crash takes a direct call of %s. The library describes most of its "
                           "API but not this %s, and no test or example makes that call, so it may "
                           "rely on checks that the library's own callers make.",
                           function->name, class ? "class" : "function");
}

/* The record of the object that a function works on, or "". */
static const char *subject_of(const ApiFunction *function)
{
    const ApiParameter *object = api_find_role(function, ROLE_OBJECT);
    return function->form == FORM_METHOD ? function->receiver : object ? object->type.base : "";
}

/* Whether the two are named alike but for one of the pairs of words, and share their object. */
static bool opens_for(const ApiFunction *opener, const ApiFunction *closer)
{
    if (!*subject_of(closer) || !g_str_equal(subject_of(opener), subject_of(closer)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (!name_has(name_unqualified(closer->name), pairs[i].closes))
            continue;
        g_autoptr(GString) partner = g_string_ascii_down(g_string_new(closer->name));
        char *word = g_strrstr(partner->str, pairs[i].closes);
        gssize at = word - partner->str;
        g_string_insert(g_string_erase(partner, at, (gssize)strlen(pairs[i].closes)), at,
                        pairs[i].opens);
        if (g_ascii_strcasecmp(partner->str, opener->name) == 0)
            return true;
    }
    return false;
}

static const ApiFunction *opener_of(const Api *api, const ApiFunction *closer)
{
    for (guint i = 0; i < api->functions->len; i++) {
        if (opens_for(api->functions->pdata[i], closer))
            return api->functions->pdata[i];
    }
    return NULL;
}

static int count_up_to(const GPtrArray *calls, guint last, const char *name)
{
    int count = 0;
    for (guint i = 0; i <= last; i++) {
        const Call *call = calls->pdata[i];
        count += g_str_equal(call->name, name) ? call->times : 0;
    }
    return count;
}

/*
 * A function that is offered with a result could have refused, so it is not excused. A visitor's
 * result only steers the walk.
 */
static char *object_to_order(const Api *api, const GPtrArray *calls, guint position)
{
    const Call *call = calls->pdata[position];
    const ApiType *result = &call->function->result;
    bool could_refuse =
        (result->kind != KIND_VOID || result->pointers > 0) &&
        !name_ends(call->function->receiver, VISITOR_WORDS) &&
        (call->function->form != FORM_METHOD || is_described(api, call->name, true));
    bool is_judged = *call->operation && !could_refuse;
    const ApiFunction *opener = is_judged ? opener_of(api, call->function) : NULL;
    if (!opener ||
        count_up_to(calls, position, call->name) <= count_up_to(calls, position, opener->name))
        return NULL;
    return g_strdup_printf("The crash takes more calls of %s than of %s. The two are a pair, and "
                           "the first offers no result with which to refuse.",
                           call->name, opener->name);
}

static char *object_to_lateness(const GPtrArray *calls, guint position)
{
    const Call *call = calls->pdata[position];
    g_autofree char *later = text_capture(call->function->comment, PRECEDES);
    for (guint i = 0; later && i < position; i++) {
        if (name_is(((const Call *)calls->pdata[i])->name, later))
            return g_strdup_printf("The crash takes a call of %s after one of %s, and its comment "
                                   "asks for it before.",
                                   call->name, later);
    }
    return NULL;
}

static bool has_bare_length(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->type.kind == KIND_INTEGER && parameter->type.pointers == 0 &&
            parameter->role != ROLE_LENGTH && name_has(parameter->name, LENGTH_WORDS))
            return true;
    }
    return false;
}

/* Whether it hands out room inside its object, of a size that the caller asks for. */
static bool lends_room(const ApiFunction *function)
{
    const ApiType *result = &function->result;
    bool is_raw =
        result->kind == KIND_VOID || result->kind == KIND_CHAR || result->kind == KIND_BYTE;
    return is_raw && result->pointers == 1 && !result->is_const &&
           function->ownership != OWNERSHIP_CALLER && has_bare_length(function);
}

/* Whether the names end in the same word, as those of get_buffer and parse_buffer do. */
static bool are_of_one_thing(const char *one, const char *other)
{
    const char *word = one + strlen(one);
    while (word > one && g_ascii_islower(word[-1]))
        word--;
    g_autofree char *lower = g_ascii_strdown(word - (word > one && g_ascii_isupper(word[-1])), -1);
    return *lower && name_ends(other, lower);
}

/* The function that lends the room whose filled length this one is told, or NULL. */
static const ApiFunction *lender_for(const Api *api, const ApiFunction *function)
{
    if (!*subject_of(function) || !has_bare_length(function) || api_takes_input(function) ||
        lends_room(function))
        return NULL;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *other = api->functions->pdata[i];
        bool is_partner = are_of_one_thing(function->name, other->name) ||
                          name_has(name_unqualified(function->name), "commit wrote written");
        if (is_partner && lends_room(other) && g_str_equal(subject_of(other), subject_of(function)))
            return other;
    }
    return NULL;
}

/* A function may be offered, but for a situation that no generated harness brings about. */
static char *object_to_situation(const Api *api, const ApiFunction *function)
{
    if (comment_says(function->comment, FOR_CALLBACKS))
        return g_strdup_printf("The crash takes a call of %s, which its comment offers for use "
                               "inside a callback, and the harness is not known to be in that one.",
                               function->name);
    if (comment_says(function->comment, FOR_ITERATIONS))
        return g_strdup_printf("The crash takes a call of %s, which its comment offers for what an "
                               "iteration gives, and the harness may have given it something else.",
                               function->name);
    if (function->form == FORM_METHOD && !api_arity(function) &&
        text_index(STRINGS(OF_FULL_CONTAINERS), name_unqualified(function->name)) >= 0)
        return g_strdup_printf("The crash takes a call of %s. Like the standard containers' method "
                               "of that name, it may require that there is an element.",
                               function->name);
    const ApiFunction *lender = lender_for(api, function);
    return lender ? g_strdup_printf("The crash takes a call of %s, which is told how much the "
                                    "caller has put into the room that %s lends. The harness "
                                    "gives a length of its own choice.",
                                    function->name, lender->name)
                  : NULL;
}

static bool allocates(const ApiFunction *function, const char *record)
{
    return function->ownership == OWNERSHIP_CALLER && function->result.pointers == 1 &&
           g_str_equal(function->result.base, record);
}

/* Where a library allocates a type itself, an "init" that reads its object expects one of those. */
static char *object_to_origin(const Api *api, const GPtrArray *calls, guint position)
{
    const Call *call = calls->pdata[position];
    const ApiParameter *object = api_find_role(call->function, ROLE_OBJECT);
    if (!*call->operation || !object || (object->uses & (USE_READ | USE_CLEARED)) != USE_READ ||
        !name_has(name_unqualified(call->name), "init*"))
        return NULL;
    for (guint i = 0; i < position; i++) {
        const ApiFunction *earlier = ((const Call *)calls->pdata[i])->function;
        if (!earlier || g_str_equal(earlier->result.base, object->type.base))
            return NULL;
    }
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *maker = api->functions->pdata[i];
        if (allocates(maker, object->type.base) && !api_arity(maker))
            return g_strdup_printf("The crash takes a call of %s on an object that the harness "
                                   "declared itself, where the library has %s to make one.",
                                   call->name, maker->name);
    }
    return NULL;
}

char *usage_objection(const Usage *usage, const GPtrArray *calls)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    char *objection = NULL;
    for (guint i = 0; i < calls->len && !objection; i++) {
        const ApiFunction *function = ((const Call *)calls->pdata[i])->function;
        if (function && g_hash_table_add(passed, (void *)function)) {
            objection = object_to_function(usage, function);
            objection = objection ? objection : object_to_situation(usage->api, function);
            objection = objection ? objection : preconditions_objection(usage, function);
        }
        if (function && !objection)
            objection = object_to_order(usage->api, calls, i);
        if (function && !objection)
            objection = object_to_lateness(calls, i);
        if (function && !objection)
            objection = object_to_origin(usage->api, calls, i);
    }
    return objection;
}

char *usage_room_objection(const Report *report, const GPtrArray *calls)
{
    const Call *call = calls_find_running(calls, report->stack);
    if (!call || !call->function || !g_str_equal(report->kind, "heap-buffer-overflow") ||
        stack_actor(report->allocated) != OWNER_HARNESS)
        return NULL;
    const ApiParameter *target = NULL;
    bool has_source = false;
    for (int i = 0; i < api_arity(call->function); i++) {
        const ApiParameter *it = api_parameter(call->function, i);
        if (it->role == ROLE_STRING && it->partner == API_NO_PARTNER && it->uses & USE_WRITTEN)
            target = it;
        else
            has_source |= api_is_input(it) && it->type.is_const;
    }
    if (!target || !has_source)
        return NULL;
    return g_strdup_printf("%s writes to '%s' and is not told its size, so it is for the caller to "
                           "know how much room that takes.",
                           call->name, target->name);
}

/* The objects and callbacks that a function is given or gives out. */
static int count_objects(const ApiFunction *function)
{
    int count = (function->form != FORM_FUNCTION) + (function->result.kind == KIND_RECORD);
    for (int i = 0; i < api_arity(function); i++) {
        ApiKind kind = api_parameter(function, i)->type.kind;
        count += kind == KIND_RECORD || kind == KIND_FUNCTION;
    }
    return count;
}

bool usage_is_plain(const GPtrArray *calls)
{
    int makers = 0;
    for (guint i = 0; i < calls->len; i++) {
        const Call *call = calls->pdata[i];
        int objects = call->function ? count_objects(call->function) : 1;
        if (objects > 1)
            return false;
        if (objects == 1 && (!call->function || !*subject_of(call->function)))
            makers += call->times;
    }
    return calls->len > 0 && makers <= 1;
}

static bool is_offered_at_any_time(const ApiFunction *function)
{
    return (*function->comment || function->examples > 0) &&
           !comment_says(function->comment, STATES_AN_ORDER);
}

static bool frees_too_early(const Report *report, const GPtrArray *calls)
{
    const Call *freeing = calls_find_running(calls, report->freed);
    if (!freeing || !freeing->function)
        return false;
    bool is_freed = false;
    for (guint i = 0; i < calls->len; i++) {
        const Call *call = calls->pdata[i];
        /* A call that ends the object excuses the freeing, unless that came before it. */
        bool ends = !is_freed && name_has(name_unqualified(call->name), ENDING_WORDS);
        if (call->function && *subject_of(call->function) &&
            (ends || !is_offered_at_any_time(call->function)))
            return false;
        is_freed |= call == freeing;
    }
    return stack_actor(report->freed) == OWNER_LIBRARY &&
           stack_actor(report->allocated) == OWNER_LIBRARY;
}

/* Whether it takes nothing but its object, and leaves that as it is. */
static bool only_looks(const ApiFunction *function)
{
    if (function->form == FORM_METHOD)
        return function->is_const && api_arity(function) == 0;
    return *subject_of(function) && api_arity(function) == 1 &&
           api_parameter(function, 0)->type.is_const;
}

/* The look must have a comment, since that is where a condition on the object would be stated. */
static bool fails_on_a_document(const Report *report, const GPtrArray *calls)
{
    if (calls->len < 2 || !g_str_equal(report->kind, KIND_NULL))
        return false;
    for (guint i = 1; i < calls->len; i++) {
        const Call *call = calls->pdata[i];
        if (!call->function || !is_offered_at_any_time(call->function) ||
            name_has(name_unqualified(call->name), ENDING_WORDS))
            return false;
    }
    const ApiFunction *maker = ((const Call *)calls->pdata[0])->function;
    const ApiFunction *look = ((const Call *)calls->pdata[calls->len - 1])->function;
    return maker && !*subject_of(maker) && api_takes_input(maker) &&
           name_has(name_unqualified(maker->name), READING_WORDS) && only_looks(look) &&
           *look->comment;
}

const char *usage_conviction(const Report *report, const GPtrArray *calls)
{
    if (!usage_is_plain(calls) || stack_actor(report->stack) != OWNER_LIBRARY)
        return NULL;
    if (frees_too_early(report, calls))
        return "The library frees memory of its own and then uses it, in calls on one object that "
               "it documents and puts in no order.";
    if (fails_on_a_document(report, calls))
        return "The library accepts a document and then fails on a look at the result, for which "
               "it states no condition.";
    return NULL;
}

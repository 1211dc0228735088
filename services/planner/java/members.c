#include "planner/java/members.h"

#include "apimodel/name.h"

#include <string.h>

/* What api.json holds becomes source code, and its user may have edited it. */
#define JAVA_NAME "\\A[\\pL_$][\\pL\\pN_$]*(\\.[\\pL_$][\\pL\\pN_$]*)*(\\[\\])*\\z"

#define UNSAFE_EFFECTS (EFFECT_EXITS | EFFECT_WAITS | EFFECT_DESTROYS)
/* Less code than this only stores what it is given. */
#define MIN_READER_REACH 4

struct Members {
    const Api *api;
    GHashTable *by_function; /* Member */
    GHashTable *by_class;    /* GPtrArray of ApiFunction */
    GPtrArray *usable;
    bool *is_called_by_others; /* for each routine: by another class of the library */
    GRegex *java_name;
};

static bool begins_with(const ApiFunction *function, Words words)
{
    const char *name = name_unqualified(function->name);
    g_autofree char *first = g_strndup(name, strcspn(name, G_CSET_A_2_Z G_CSET_DIGITS "_"));
    return function->form != FORM_CONSTRUCTOR && name_has(first, words);
}

static bool returns_nothing(const ApiFunction *function)
{
    return function->result.kind == KIND_VOID;
}

bool members_is_a(const Members *members, const char *type, const char *ancestor)
{
    const ApiRecord *record = api_record(members->api, type);
    return g_str_equal(type, ancestor) ||
           (record &&
            g_ptr_array_find_with_equal_func(record->ancestors, ancestor, g_str_equal, NULL));
}

static bool is_fluent(const Members *members, const ApiFunction *function)
{
    return function->result.kind == KIND_RECORD && !function->result.pointers &&
           members_is_a(members, function->receiver, function->result.base);
}

/* The position of what carries the document: a stream, bytes or a file before any string. */
static int main_input(const ApiFunction *function)
{
    int string = -1;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_STREAM || parameter->role == ROLE_BYTES ||
            (parameter->role == ROLE_PATH && !begins_with(function, WORDS_JAVA_WRITING)))
            return i;
        if (string < 0 && parameter->role == ROLE_STRING)
            string = i;
    }
    return string;
}

static bool is_reading_name(const ApiFunction *function)
{
    return function->form != FORM_CONSTRUCTOR && api_is_named(function, WORDS_JAVA_READING);
}

static bool takes_objects(const ApiFunction *function)
{
    return api_find_role(function, ROLE_OBJECT) || api_find_role(function, ROLE_ARRAY);
}

static bool reads(const Members *members, const ApiFunction *function)
{
    int input = main_input(function);
    if (input < 0)
        return false;
    if (is_reading_name(function) && !begins_with(function, WORDS_JAVA_ADDING))
        return true;
    if (api_parameter(function, input)->role == ROLE_STREAM)
        return true;
    if (begins_with(function, WORDS_JAVA_EDITING_OR_WRITING) && function->form == FORM_METHOD)
        return false;
    if (api_parameter(function, input)->role != ROLE_STRING)
        return function->form != FORM_METHOD || function->reach >= MIN_READER_REACH;
    /* A string beside an object, or for a getter, is a key or a name. */
    return function->reach >= MIN_READER_REACH && !takes_objects(function) &&
           (function->form != FORM_METHOD ||
            !(begins_with(function, WORDS_JAVA_ASKING) || returns_nothing(function) ||
              is_fluent(members, function)));
}

/* The library's own callers may check first what no documentation promises to others. */
static bool is_part(const Members *members, const ApiFunction *function)
{
    bool is_helper = name_ends(name_unqualified(function->receiver), WORDS_JAVA_HELPER_CLASS);
    return function->routine >= 0 && members->is_called_by_others[function->routine] &&
           !function->examples && (!*function->comment || is_helper);
}

static bool configures(const Members *members, const ApiFunction *function)
{
    bool is_of_settings =
        name_ends(name_unqualified(function->receiver), WORDS_JAVA_SETTINGS_CLASS);
    bool is_setter = begins_with(function, WORDS_JAVA_OPTION);
    if (is_of_settings)
        return is_fluent(members, function) || (is_setter && returns_nothing(function));
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role != ROLE_CHOICE && parameter->role != ROLE_NUMBER &&
            !name_ends(name_unqualified(parameter->type.base), WORDS_JAVA_SETTINGS_CLASS))
            return false;
    }
    return is_setter && api_arity(function) > 0;
}

static bool edits(const Members *members, const ApiFunction *function)
{
    bool takes_value = false;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_OBJECT && parameter->uses & USE_KEPT && !function->examples)
            return true;
        takes_value |= parameter->role != ROLE_OUTPUT && parameter->role != ROLE_CHOICE &&
                       parameter->role != ROLE_CALLBACK && parameter->role != ROLE_PATH;
    }
    if (begins_with(function, WORDS_JAVA_SEARCHING) || api_find_role(function, ROLE_OUTPUT))
        return false;
    return begins_with(function, WORDS_JAVA_EDITING) ||
           (takes_value && (returns_nothing(function) || is_fluent(members, function)));
}

static Conduct conduct_of(const Members *members, const ApiFunction *function)
{
    if (reads(members, function))
        return is_part(members, function) ? CONDUCT_READS_PART : CONDUCT_READS;
    if (function->form != FORM_METHOD)
        return returns_nothing(function) && !api_find_role(function, ROLE_OUTPUT) ? CONDUCT_EDITS
                                                                                  : CONDUCT_USES;
    if (configures(members, function))
        return CONDUCT_CONFIGURES;
    return edits(members, function) ? CONDUCT_EDITS : CONDUCT_USES;
}

static Way way_of(const Member *member, int position)
{
    const ApiFunction *function = member->function;
    const ApiParameter *parameter = api_parameter(function, position);
    switch (parameter->role) {
    case ROLE_STRING:
        return member->conduct <= CONDUCT_READS_PART && position == main_input(function) &&
                       (function->form != FORM_METHOD || is_reading_name(function))
                   ? WAY_DOCUMENT
                   : WAY_TEXT;
    case ROLE_NUMBER:
        return !(parameter->uses & USE_SIZES) && (parameter->type.kind != KIND_INTEGER ||
                                                  name_ends(parameter->name, WORDS_JAVA_VALUE))
                   ? WAY_NUMBER
                   : WAY_SIZE;
    case ROLE_BYTES:
    case ROLE_STREAM:
        return WAY_DOCUMENT;
    case ROLE_PATH:
        return WAY_FILE;
    case ROLE_FORMAT:
        return WAY_PATTERN;
    case ROLE_OUTPUT:
        return WAY_OUTPUT;
    case ROLE_LENGTH:
        return WAY_LENGTH;
    case ROLE_INDEX:
        return WAY_INDEX;
    default:
        return WAY_ANY;
    }
}

static bool is_writable(const Members *members, const ApiFunction *function)
{
    bool is_fit = g_regex_match(members->java_name, function->name, 0, NULL) &&
                  g_regex_match(members->java_name, function->receiver, 0, NULL);
    for (int i = 0; i < api_arity(function); i++)
        is_fit &=
            g_regex_match(members->java_name, api_parameter(function, i)->type.spelling, 0, NULL);
    for (guint i = 0; i < function->exceptions->len; i++)
        is_fit &= g_regex_match(members->java_name, function->exceptions->pdata[i], 0, NULL);
    return is_fit;
}

static char *excuse_for(const Members *members, const Member *member)
{
    const ApiFunction *function = member->function;
    const ApiParameter *unknown = api_find_role(function, ROLE_UNKNOWN);
    if (!is_writable(members, function))
        return g_strdup("it has a name that Java source cannot spell");
    if (unknown)
        return g_strdup_printf("it takes %s %s, which a harness cannot supply",
                               name_unqualified(unknown->type.spelling), unknown->name);
    /* What a document makes a reader do is for Jazzer's detectors to judge. */
    bool has_document = member->conduct <= CONDUCT_READS_PART &&
                        member->ways[main_input(function)] == WAY_DOCUMENT &&
                        (is_reading_name(function) || !(function->effects & EFFECT_WAITS));
    if (function->effects & UNSAFE_EFFECTS && !has_document)
        return g_strdup("it may exit, wait, use the network, delete files or start a process");
    if (function->form == FORM_FUNCTION && member->conduct == CONDUCT_EDITS &&
        (!api_find_role(function, ROLE_OBJECT) || begins_with(function, WORDS_JAVA_OPTION_OR_HOOK)))
        return g_strdup("it can only change global state, which would outlast the input");
    return NULL;
}

/* A method of the class, or of an ancestor, that has no parameters and a name of the pattern. */
static const ApiFunction *find_question(const Members *members, const char *type, ApiKind result,
                                        const char *pattern)
{
    const ApiRecord *record = api_record(members->api, type);
    for (guint n = 0; record && n <= record->ancestors->len; n++) {
        const GPtrArray *functions =
            g_hash_table_lookup(members->by_class, n ? record->ancestors->pdata[n - 1] : type);
        for (guint i = 0; functions && i < functions->len; i++) {
            const ApiFunction *function = functions->pdata[i];
            if (function->form == FORM_METHOD && !api_arity(function) &&
                function->result.kind == result && !function->result.pointers &&
                g_regex_match_simple(pattern, name_unqualified(function->name), G_REGEX_CASELESS,
                                     0) &&
                is_writable(members, function))
                return function;
        }
    }
    return NULL;
}

/* "getFrameAt" is about frames. */
static char *subject_of(const ApiFunction *function)
{
    g_autoptr(GRegex) trimmings =
        g_regex_new("^(get|opt|as)(?=[A-Z])|(At|ByIndex)$|\\W", 0, 0, NULL);
    return g_regex_replace_literal(trimmings, name_unqualified(function->name), -1, 0, "", 0, NULL);
}

static void find_companions(const Members *members, Member *member)
{
    const ApiFunction *function = member->function;
    const char *type = function->receiver;
    g_autofree char *subject = subject_of(function);
    g_autofree char *has = g_strdup_printf("^(has|is)%s$", subject);
    g_autofree char *counted =
        g_strdup_printf("^(get)?(%s\\w?(count|size)|(num(berOf)?|count)%s\\w?)$", subject, subject);
    if (begins_with(function, WORDS_JAVA_PULLING))
        member->guard = find_question(members, type, KIND_BOOL, "^has(Next|More\\w*|Remaining)$");
    else if (begins_with(function, WORDS_GETTING_AS))
        member->guard = find_question(members, type, KIND_BOOL, has);
    if (api_arity(function) != 1 || member->ways[0] != WAY_INDEX)
        return;
    member->count = find_question(members, type, KIND_INTEGER, counted);
    if (!member->count && begins_with(function, WORDS_JAVA_INDEXING))
        member->count = find_question(members, type, KIND_INTEGER, "^(get)?(size|length|count)$");
}

static double promise_of(const Member *member)
{
    const ApiFunction *function = member->function;
    if (member->conduct > CONDUCT_READS_PART)
        return 0;
    Way way = member->ways[main_input(function)];
    return (1.0 + function->reach) * (function->examples ? 1.5 : 1) *
           (is_reading_name(function) ? 1.3 : 1) * (function->is_deprecated ? 0.7 : 1) *
           (member->conduct == CONDUCT_READS_PART ? 0.3 : 1) *
           (way == WAY_TEXT   ? 0.3
            : way == WAY_FILE ? 0.8
                              : 1) /
           (4 + api_arity(function));
}

static Member *member_new(const Members *members, const ApiFunction *function)
{
    Member *member = g_new0(Member, 1);
    member->function = function;
    member->conduct = conduct_of(members, function);
    for (int i = 0; i < api_arity(function); i++)
        member->ways[i] = way_of(member, i);
    member->excuse = excuse_for(members, member);
    member->promise = promise_of(member);
    if (!member->excuse && function->form == FORM_METHOD)
        find_companions(members, member);
    return member;
}

static void member_free(void *member)
{
    g_free(((Member *)member)->excuse);
    g_free(member);
}

static void survey(Members *members)
{
    const Api *api = members->api;
    for (guint i = 0; i < api->routines->len; i++) {
        const ApiRoutine *caller = api->routines->pdata[i];
        for (guint j = 0; j < caller->calls->len; j++) {
            int position = g_array_index(caller->calls, int, j);
            const ApiRoutine *callee = api->routines->pdata[position];
            members->is_called_by_others[position] |= !g_str_equal(caller->file, callee->file);
        }
    }
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        if (!g_hash_table_contains(members->by_class, function->receiver))
            g_hash_table_insert(members->by_class, (char *)function->receiver, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(members->by_class, function->receiver), function);
    }
}

static int most_promising_first(const void *one, const void *other)
{
    double a = (*(Member *const *)one)->promise;
    double b = (*(Member *const *)other)->promise;
    return (a < b) - (a > b);
}

Members *members_new(const Api *api)
{
    Members *members = g_new(Members, 1);
    *members = (Members){
        .api = api,
        .by_function = g_hash_table_new_full(NULL, NULL, NULL, member_free),
        .by_class =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .usable = g_ptr_array_new(),
        .is_called_by_others = g_new0(bool, api->routines->len + 1),
        .java_name = g_regex_new(JAVA_NAME, G_REGEX_OPTIMIZE, 0, NULL),
    };
    survey(members);
    for (guint i = 0; i < api->functions->len; i++) {
        Member *member = member_new(members, api->functions->pdata[i]);
        g_hash_table_insert(members->by_function, api->functions->pdata[i], member);
        if (!member->excuse)
            g_ptr_array_add(members->usable, member);
    }
    g_ptr_array_sort(members->usable, most_promising_first);
    return members;
}

void members_free(Members *members)
{
    g_hash_table_unref(members->by_function);
    g_hash_table_unref(members->by_class);
    g_ptr_array_unref(members->usable);
    g_regex_unref(members->java_name);
    g_free(members->is_called_by_others);
    g_free(members);
}

const Member *members_find(const Members *members, const ApiFunction *function)
{
    return g_hash_table_lookup(members->by_function, function);
}

const GPtrArray *members_usable(const Members *members)
{
    return members->usable;
}

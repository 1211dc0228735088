/*
 * Reads a trace: one event on each line, after CALLS_TRACE_PREFIX. A library may print such lines
 * too, so any line may be nonsense, and no text of one is code until the API has confirmed it.
 *
 *   has OPERATION...                      all that the harness has
 *   starts FUNCTION
 *   plans
 *   records PROGRAM TIMES
 *   is OPERATION ACT SHAPE DETAIL         before its first call; a call's DETAIL is its prototype
 *   argument OPERATION LABEL KIND MARK...
 *   value OPERATION LABEL WORD...         before its call, or during it for the field of an object
 *   calls OPERATION PLACE WORD...
 *   callback STUB
 *   gives OPERATION LABEL ID ADDRESS OWNED TYPE
 *   frees OPERATION LABEL
 *   returns OPERATION PLACE WORD...
 *   releases ID FUNCTION
 *   if ID | if-choice CHOICE NUMBER | end
 *   ends
 *
 * The calls that make an operation's objects come between its values and its own call.
 */
#include "calls/calls.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define MAX_CALLS 4000
#define MAX_VALUES 100

static const char *const mark_words[] = {
    "checked", "kept",       "owned",    "taken",     "changed",      "declared",    "ordinary",
    "counted", "terminated", "document", "not-empty", "answers-zero", "answers-one", NULL};
static const char *const form_words[] = {"",       "null", "object",   "bytes",   "room", "file",
                                         "number", "real", "callback", "foreign", NULL};
static const char *const act_words[] = {"call", "make", "field", "walk", NULL};

typedef struct {
    Calls *calls;
    GHashTable *waiting; /* by operation, the Call whose values are being told */
    GHashTable *models;  /* by operation, a Call with what `is` has said */
} Reader;

/* The words of a line, and what follows the first few. */
typedef struct {
    const char *const *words;
    guint count;
    const char *text;
} Line;

static const char *keep(const Reader *reader, const char *text)
{
    return g_string_chunk_insert_const(reader->calls->texts, text);
}

static const char *after_words(const Line *line, guint count)
{
    const char *rest = line->text;
    for (guint i = 0; i < MIN(count, line->count); i++)
        rest += strlen(line->words[i]) + (i + 1 < line->count);
    return rest;
}

static Call *last_call(const Reader *reader)
{
    guint count = reader->calls->calls->len;
    return count ? calls_at(reader->calls, count - 1) : NULL;
}

/* The operation's call if that is under way. It may have released some of what it gave. */
static Call *running(const Reader *reader, const char *operation)
{
    guint count = reader->calls->calls->len;
    while (count && calls_at(reader->calls, count - 1)->act == ACT_RELEASE)
        count--;
    Call *last = count ? calls_at(reader->calls, count - 1) : NULL;
    bool is_open = last && last->act < ACT_RELEASE && !last->has_returned;
    return is_open && g_str_equal(last->operation, operation) ? last : NULL;
}

static Value *value_for(const Reader *reader, const Line *line)
{
    const char *operation = keep(reader, line->words[1]);
    Call *call = reader->calls->is_plan ? NULL : running(reader, operation);
    if (!call && !(call = g_hash_table_lookup(reader->waiting, operation))) {
        call = call_new(reader->calls, ACT_CALL, operation);
        g_hash_table_insert(reader->waiting, (char *)operation, call);
    }
    return call->values->len < MAX_VALUES ? call_ensure_value(reader->calls, call, line->words[2])
                                          : NULL;
}

static void add_mark(Value *value, const char *word)
{
    int mark = text_index(mark_words, word);
    value->marks |= mark < 0 ? 0 : 1U << mark;
}

static void read_argument(Reader *reader, const Line *line)
{
    Value *value = value_for(reader, line);
    if (!value)
        return;
    value->kind = keep(reader, line->words[3]);
    value->marks = 0;
    for (guint i = 4; i < line->count; i++)
        add_mark(value, line->words[i]);
}

static GBytes *from_hex(const char *hex)
{
    GByteArray *bytes = g_byte_array_new();
    for (; g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2) {
        guint8 byte = (guint8)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
        g_byte_array_append(bytes, &byte, 1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

/* KIND:OFFSET:WIDTH:LIMIT */
static OpenChoice read_choice(const char *text)
{
    guint numbers[4] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) && *text; i++) {
        char *end = NULL;
        numbers[i] = (guint)g_ascii_strtoull(text, &end, 10);
        text = end + (*end == ':');
    }
    bool is_sound = numbers[0] <= CHOICE_ENUMERATOR && numbers[2] <= sizeof(guint32) &&
                    numbers[1] <= G_MAXUINT16 && (numbers[3] || numbers[0] == CHOICE_MASK);
    return is_sound ? (OpenChoice){(ChoiceKind)numbers[0], numbers[1], numbers[2], numbers[3]}
                    : (OpenChoice){CHOICE_NONE};
}

/* Each word is a form, a mark, or KEY=TEXT. A form's text is its number. */
static void read_word(const Reader *reader, Value *value, const char *word)
{
    g_autofree char *key = g_strndup(word, strcspn(word, "="));
    const char *text = word + strlen(key) + (word[strlen(key)] == '=');
    int form = text_index(form_words, key);
    if (form > 0) {
        value->form = (ValueForm)form;
        value->number = g_ascii_strtoll(text, NULL, 10);
        value->real = g_ascii_strtod(text, NULL);
    } else if (g_str_equal(key, "hex")) {
        g_bytes_unref(value->bytes);
        value->bytes = from_hex(text);
    } else if (g_str_equal(key, "function")) {
        const Api *api = reader->calls->api;
        const ApiFunction *function = api ? api_function(api, text) : NULL;
        value->function = function ? function->name : NULL;
    } else if (g_str_equal(key, "stored")) {
        value->stored = keep(reader, text);
    } else if (g_str_equal(key, "usual")) {
        value->usual = (int)MIN(g_ascii_strtoull(text, NULL, 10), G_MAXINT);
    } else if (g_str_equal(key, "choice")) {
        value->choice = read_choice(text);
    } else if (g_str_equal(key, "part")) {
        value->part = (int)MIN(g_ascii_strtoull(text, NULL, 10), G_MAXUINT8);
    } else if (g_str_equal(key, "most")) {
        value->most = (guint)g_ascii_strtoull(text, NULL, 10);
    } else {
        add_mark(value, key);
    }
}

static void read_value(Reader *reader, const Line *line)
{
    Value *value = value_for(reader, line);
    if (!value)
        return;
    /* What an attempt that came to no call has left is overwritten. */
    *value =
        (Value){value->label,          value->kind,       value->marks & ~(unsigned)MARK_ORDINARY,
                .bytes = value->bytes, .usual = NO_USUAL, .part = NO_PART};
    g_clear_pointer(&value->bytes, g_bytes_unref);
    for (guint i = 3; i < line->count; i++)
        read_word(reader, value, line->words[i]);
}

/* A trace has a space for each break of a line. */
static bool is_same_line(const char *own, const char *traced)
{
    for (; *own && (*own == *traced || (*traced == ' ' && strchr("\r\n", *own))); own++)
        traced++;
    return !*own && !*traced;
}

static const ApiFunction *function_with(const Api *api, const char *prototype)
{
    for (guint i = 0; api && i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (is_same_line(function->prototype, prototype))
            return function;
    }
    return NULL;
}

static void read_is(Reader *reader, const Line *line)
{
    int act = text_index(act_words, line->words[2]);
    Call *model = call_new(reader->calls, act < 0 ? ACT_CALL : (Act)act, line->words[1]);
    model->shape = keep(reader, line->words[3]);
    model->detail = keep(reader, after_words(line, 4));
    if (model->act == ACT_CALL)
        model->function = function_with(reader->calls->api, model->detail);
    g_hash_table_insert(reader->models, (char *)model->operation, model);
    reader->calls->has_values = true;
}

/* A release has no line for its return: any later event shows it. */
static Call *append(const Reader *reader, Call *call)
{
    Call *last = last_call(reader);
    if (last && last->act == ACT_RELEASE && !reader->calls->is_plan)
        last->has_returned = true;
    return call ? calls_add(reader->calls, call) : NULL;
}

/* Sets `number` if the line has the word KEY=NUMBER. */
static bool read_number(const Line *line, const char *key, gint64 *number)
{
    for (guint i = 2; i < line->count; i++) {
        const char *word = line->words[i];
        if (g_str_has_prefix(word, key) && word[strlen(key)] == '=') {
            *number = g_ascii_strtoll(word + strlen(key) + 1, NULL, 10);
            return true;
        }
    }
    return false;
}

static void read_calls(Reader *reader, const Line *line)
{
    const Api *api = reader->calls->api;
    const char *operation = keep(reader, line->words[1]);
    Call *call = g_hash_table_lookup(reader->waiting, operation);
    g_hash_table_steal(reader->waiting, operation);
    call = append(reader, call ? call : call_new(reader->calls, ACT_CALL, operation));
    const Call *model = g_hash_table_lookup(reader->models, operation);
    if (model) {
        call->act = model->act;
        call->function = model->function;
        call->shape = model->shape;
        call->detail = model->detail;
    } else if (api) {
        call->function = api_function(api, operation);
    }
    for (guint i = 0; i < call->values->len; i++)
        call->takes_document |= (call_value_at(call, i)->marks & MARK_DOCUMENT) != 0;
    call->is_main = g_str_equal(line->words[2], "0");
    call->is_step = g_strv_contains(line->words + 3, "step");
    call->takes_document |= g_strv_contains(line->words + 3, "document");
    call->needs_success = g_strv_contains(line->words + 3, "checked");
    call->loops = g_strv_contains(line->words + 3, "loops");
    call->has_result = read_number(line, "result", &call->result);
    gint64 output = 0;
    call->has_output = read_number(line, "output", &output);
    call->output = (int)CLAMP(output, 0, G_MAXINT);
}

static void read_returns(Reader *reader, const Line *line)
{
    Call *call = running(reader, line->words[1]);
    if (!call)
        return;
    append(reader, NULL);
    call->has_returned = true;
    call->has_thrown = g_strv_contains(line->words + 2, "thrown");
    call->has_jumped = g_strv_contains(line->words + 2, "jumped");
    call->has_failed =
        call->has_thrown || call->has_jumped || g_strv_contains(line->words + 2, "failed");
    call->has_result = read_number(line, "result", &call->result);
    gint64 repeats = 0, span = 0;
    if (read_number(line, "repeats", &repeats) && read_number(line, "span", &span) && span > 0) {
        call->repeats = (guint)CLAMP(repeats, 0, G_MAXINT);
        call->span = (guint)MIN(span, reader->calls->calls->len);
    }
}

static void read_frees(Reader *reader, const Line *line)
{
    const Call *call = running(reader, line->words[1]);
    Value *value = call ? call_value(call, line->words[2]) : NULL;
    if (value)
        value->marks |= MARK_FREED;
}

static void read_gives(Reader *reader, const Line *line)
{
    Call *call = running(reader, line->words[1]);
    Product product = {keep(reader, line->words[2]), keep(reader, after_words(line, 6)),
                       g_ascii_strtoll(line->words[3], NULL, 10),
                       g_ascii_strtoull(line->words[4], NULL, 16),
                       g_str_equal(line->words[5], "owned")};
    if (call && call->products->len < MAX_VALUES)
        g_array_append_val(call->products, product);
}

static void read_callback(Reader *reader, const Line *line)
{
    Call *call = last_call(reader);
    const char *stub = keep(reader, line->words[1]);
    if (call && call->callbacks->len < MAX_VALUES && !g_ptr_array_find(call->callbacks, stub, NULL))
        g_ptr_array_add(call->callbacks, (char *)stub);
}

/* Of a name's overloads, a releaser is the one with the fewest parameters. */
static const ApiFunction *releaser_named(const Api *api, const char *name)
{
    const ApiFunction *best = NULL;
    for (guint i = 0; api && i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (api_arity(function) && g_str_equal(function->name, name) &&
            (!best || api_arity(function) < api_arity(best)))
            best = function;
    }
    return best;
}

static void read_releases(Reader *reader, const Line *line)
{
    const char *name = after_words(line, 2);
    Call *call = call_new(reader->calls, ACT_RELEASE, name);
    call->object = g_ascii_strtoll(line->words[1], NULL, 10);
    call->function = releaser_named(reader->calls->api, name);
    call->detail = call->operation;
    append(reader, call);
}

static void read_block(Reader *reader, const Line *line)
{
    Act act = line->count == 1 ? ACT_END : line->count == 2 ? ACT_IF_OBJECT : ACT_IF_CHOICE;
    Call *call = append(reader, call_new(reader->calls, act, ""));
    call->object = g_ascii_strtoll(line->words[line->count - 1], NULL, 10);
    if (act == ACT_IF_CHOICE)
        call->choice = read_choice(line->words[1]);
}

static void read_has(Reader *reader, const Line *line)
{
    for (guint i = 1; i < line->count; i++)
        g_ptr_array_add(reader->calls->operations, (char *)keep(reader, line->words[i]));
}

static void read_starts(Reader *reader, const Line *line)
{
    const Api *api = reader->calls->api;
    const ApiFunction *function = api ? api_function(api, line->words[1]) : NULL;
    reader->calls->startup = function ? function->name : "";
}

static void read_plans(Reader *reader, const Line *line G_GNUC_UNUSED)
{
    reader->calls->is_plan = reader->calls->has_ended = true;
}

static void read_records(Reader *reader, const Line *line)
{
    g_autofree char *program = g_strdup(after_words(line, 1));
    *strrchr(program, ' ') = '\0';
    reader->calls->program = keep(reader, program);
    reader->calls->times = (guint)g_ascii_strtoull(line->words[line->count - 1], NULL, 10);
}

static void read_ends(Reader *reader, const Line *line G_GNUC_UNUSED)
{
    append(reader, NULL);
    reader->calls->has_ended = true;
}

static const struct {
    const char *word;
    guint least; /* words */
    void (*read)(Reader *reader, const Line *line);
} events[] = {
    {"has", 1, read_has},         {"starts", 2, read_starts},     {"plans", 1, read_plans},
    {"is", 5, read_is},           {"argument", 4, read_argument}, {"value", 4, read_value},
    {"calls", 3, read_calls},     {"callback", 2, read_callback}, {"gives", 6, read_gives},
    {"returns", 2, read_returns}, {"releases", 3, read_releases}, {"if", 2, read_block},
    {"if-choice", 3, read_block}, {"end", 1, read_block},         {"ends", 1, read_ends},
    {"records", 3, read_records}, {"frees", 3, read_frees},
};

static void read_line(Reader *reader, const char *start)
{
    g_autofree char *text = g_strndup(start, strcspn(start, "\r\n"));
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Line line = {(const char *const *)words, g_strv_length(words), text};
    for (size_t i = 0; line.count && i < G_N_ELEMENTS(events); i++) {
        if (line.count >= events[i].least && g_str_equal(words[0], events[i].word))
            events[i].read(reader, &line);
    }
}

Calls *calls_read(const char *output, const Api *api)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)call_free);
    g_autoptr(GHashTable) models =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)call_free);
    Reader reader = {calls_new(api), waiting, models};
    for (const char *at = output;
         reader.calls->calls->len < MAX_CALLS && (at = strstr(at, CALLS_TRACE_PREFIX));) {
        /* A report quotes the strings that lie near a bad address, the harness's formats too. */
        bool is_quoted = at > output && at[-1] == '\'';
        at += strlen(CALLS_TRACE_PREFIX);
        if (!is_quoted)
            read_line(&reader, at);
    }
    return reader.calls;
}

bool calls_output_has_return(const char *output, const char *operation)
{
    g_autofree char *line = g_strconcat(CALLS_TRACE_PREFIX "returns ", operation, " ", NULL);
    return strstr(output, line) != NULL;
}

#include "planner/operations/replay.h"

#include <string.h>

#define MAX_STEPS 48
#define MAX_TEXT_BYTES 256
#define MAX_FIXED_REPEATS 31
/* A smaller number may equal an earlier result by chance. */
#define MIN_TELLING_NUMBER 5

typedef struct {
    const Repertoire *repertoire;
    const Calls *slice;
    Input *input;
    GHashTable *tags; /* by the id of each object that a step leaves */
    GArray *answers;  /* gint64: by its tag less 1, each count that a step has returned */
    GArray *steps;    /* guint: for each call, how many steps there were before it */
    int objects;
} Replay;

static const Operation *builder_of(const Repertoire *repertoire, const char *record)
{
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        if (operation->deed == DEED_BUILD &&
            g_str_equal(operation->slots[POSITION_RESULT].type->record->name, record))
            return operation;
    }
    return NULL;
}

const Operation *replay_operation(const Repertoire *repertoire, const Call *call)
{
    if (call->act == ACT_MAKE)
        return builder_of(repertoire, call->detail);
    return call->act == ACT_CALL ? repertoire_find(repertoire, call->function) : NULL;
}

/* The program may have had one object where the harness has a call fill a new one. */
gint64 replay_product(const Operation *operation, const Call *call, int position)
{
    const char *label = operation_label(operation, position);
    const Product *product = call_product(call, label);
    if (!product && position == POSITION_RESULT && operation->function &&
        operation->function->form == FORM_CONSTRUCTOR)
        product = call_product(call, LABEL_RECEIVER);
    const Value *value = call_value(call, label);
    if (operation->slots[position].give == GIVE_OBJECT || !operation->slots[position].type)
        return NO_OBJECT;
    return product ? product->id : value && value->form == VALUE_OBJECT ? value->number : NO_OBJECT;
}

bool replay_has_verdict(const ApiFunction *function)
{
    const ApiType *result = &function->result;
    return !result->pointers && (function->success != SUCCESS_UNKNOWN ||
                                 result->kind == KIND_ENUM || result->kind == KIND_BOOL);
}

const Value *replay_document(const Calls *slice)
{
    for (guint i = 0; i < slice->calls->len; i++) {
        const Call *call = calls_at(slice, i);
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            if (value->marks & MARK_DOCUMENT && value->bytes)
                return value;
        }
    }
    return NULL;
}

static int tag_of(const Replay *replay, gint64 object)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(replay->tags, GINT_TO_POINTER((int)object)));
}

/* With a `tag` of 0 it gets a new one. */
static void add_tag(Replay *replay, const char *label, gint64 object, int tag)
{
    tag = tag ? tag : tag_of(replay, object);
    tag = tag ? tag : 1 + replay->objects++ % RECORDED_MAX_TAG;
    g_hash_table_insert(replay->tags, GINT_TO_POINTER((int)object), GINT_TO_POINTER(tag));
    input_add_recorded(replay->input, label, RECORDED_OBJECT, tag);
}

static void add_number(const Replay *replay, const char *label, gint64 number)
{
    guint tag = number < MIN_TELLING_NUMBER ? 0 : replay->answers->len;
    while (tag && g_array_index(replay->answers, gint64, tag - 1) != number)
        tag--;
    input_add_recorded(replay->input, label, tag ? RECORDED_ANSWER : RECORDED_NUMBER,
                       tag ? tag : number);
}

static void add_text(const Replay *replay, const Value *value, GString *texts)
{
    size_t size = 0;
    const char *bytes = value->bytes ? g_bytes_get_data(value->bytes, &size) : NULL;
    size = size ? strnlen(bytes, MIN(size, MAX_TEXT_BYTES)) : 0;
    if (size && !memmem(bytes, size, INPUT_MARKER, strlen(INPUT_MARKER)))
        g_string_append_len(texts, bytes, (gssize)size);
    g_string_append_c(texts, '\0');
    input_add_recorded(replay->input, value->label, RECORDED_TEXT, 0);
}

/* An object that no step leaves is for the engine to make. */
static void add_value(const Replay *replay, const Value *value, GString *texts)
{
    if (value->marks & MARK_DOCUMENT)
        input_add_recorded(replay->input, value->label, RECORDED_DOCUMENT, 0);
    else if (value->form == VALUE_BYTES || value->form == VALUE_FILE)
        add_text(replay, value, texts);
    else if (value->form == VALUE_NULL)
        input_add_recorded(replay->input, value->label, RECORDED_NULL, 0);
    else if (value->form == VALUE_CALLBACK)
        input_add_recorded(replay->input, value->label, RECORDED_NUMBER, 0);
    else if (value->form == VALUE_NUMBER || (value->form == VALUE_ROOM && value->number))
        add_number(replay, value->label, value->number);
    else if (value->form == VALUE_OBJECT && tag_of(replay, value->number))
        input_add_recorded(replay->input, value->label, RECORDED_OBJECT,
                           tag_of(replay, value->number));
}

static void add_guard(const Replay *replay, const Call *call)
{
    const ApiFunction *function = call->function;
    bool is_count = function && function->result.kind == KIND_INTEGER &&
                    !function->result.pointers && function->success == SUCCESS_UNKNOWN;
    bool is_exact = function && replay_has_verdict(function) && call->has_result &&
                    (function->success == SUCCESS_UNKNOWN || call->has_failed);
    if (is_exact)
        input_add_recorded(replay->input, RECORDED_MUST_ANSWER, RECORDED_NUMBER, call->result);
    else
        input_add_recorded(replay->input, RECORDED_MUST_SUCCEED, RECORDED_NUMBER,
                           !call->has_failed && !(is_count && call->result < 0));
    if (is_count && call->result >= MIN_TELLING_NUMBER) {
        g_array_append_val(replay->answers, call->result);
        input_add_recorded(replay->input, RECORDED_ANSWER_TAG, RECORDED_NUMBER,
                           replay->answers->len);
    }
}

/* The program had memory of its own where the operation wants an object. */
static void add_blanks(Replay *replay, const Operation *operation, const Call *call)
{
    for (int i = 0; operation->function && i < api_arity(operation->function); i++) {
        const Slot *slot = &operation->slots[i];
        const Product *product = call_product(call, operation_label(operation, i));
        const Operation *builder = product && slot->give == GIVE_OBJECT
                                       ? builder_of(replay->repertoire, slot->type->record->name)
                                       : NULL;
        if (!builder || tag_of(replay, product->id))
            continue;
        input_add_step(replay->input, (StepHead){input_operation(builder->name)}, NULL);
        add_tag(replay, LABEL_RESULT, product->id, 0);
    }
}

/* `twin` is the same call in the round before, whose objects this one's take the place of. */
static void add_step(Replay *replay, const Operation *operation, const Call *call, const Call *twin)
{
    add_blanks(replay, operation, call);
    input_add_step(replay->input, (StepHead){input_operation(operation->name)}, NULL);
    g_autoptr(GString) texts = g_string_new(NULL);
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (i < POSITION_RESULT && slot->give == GIVE_NOTHING)
            continue;
        const char *label = operation_label(operation, i);
        const Value *value = call_value(call, label);
        const Product *filled = call_product(call, label);
        gint64 left = replay_product(operation, call, i);
        if (left != NO_OBJECT)
            add_tag(replay, label, left,
                    twin ? tag_of(replay, replay_product(operation, twin, i)) : 0);
        else if (value && (slot->give == GIVE_OBJECT || slot->give == GIVE_BY_ROLE))
            add_value(replay, value, texts);
        else if (filled && slot->give == GIVE_OBJECT)
            add_value(replay, &(Value){label, .form = VALUE_OBJECT, .number = filled->id}, texts);
    }
    add_guard(replay, call);
    InputStep *step = input_step(replay->input, replay->input->steps->len - 1);
    g_bytes_unref(step->texts);
    step->texts = g_bytes_new(texts->str, texts->len ? texts->len - 1 : 0);
}

/* The same call in the first round, if this one is in a loop's second. */
static const Call *twin_of(const Calls *slice, guint position)
{
    for (guint last = position; last < slice->calls->len; last++) {
        guint span = calls_at(slice, last)->span;
        if (span)
            return last - position < span && position >= span ? calls_at(slice, position - span)
                                                              : NULL;
    }
    return NULL;
}

/* A loop that the program left upon a result goes on for as long as the document lasts. */
static void close_loop(const Replay *replay, guint last)
{
    const Calls *slice = replay->slice;
    const Call *call = calls_at(slice, last);
    guint first = last + 1 - CLAMP(call->span, 1, last + 1), count = replay->input->steps->len;
    guint steps = count - g_array_index(replay->steps, guint, first);
    const ApiFunction *function = calls_at(slice, first)->function;
    bool is_told = function && (function->result.pointers || replay_has_verdict(function));
    if (!call->span || !steps)
        return;
    StepHead *head = &input_step(replay->input, count - 1)->head;
    head->span = (guint8)(steps - 1);
    head->repeats =
        is_told ? INPUT_TO_THE_END : (guint8)CLAMP(call->repeats, 3, MAX_FIXED_REPEATS) - 2;
}

Input *replay_input(const Repertoire *repertoire, const Calls *slice)
{
    const Value *document = replay_document(slice);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_autoptr(Input) input = input_new(document ? document->bytes : nothing);
    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) answers = g_array_new(false, false, sizeof(gint64));
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(guint));
    Replay replay = {repertoire, slice, input, tags, answers, steps};
    for (guint i = 0; i < slice->calls->len && input->steps->len < MAX_STEPS; i++) {
        const Call *call = calls_at(slice, i);
        const Operation *operation = replay_operation(repertoire, call);
        g_array_append_val(steps, input->steps->len);
        if (operation && g_ptr_array_find(repertoire->operations, operation, NULL))
            add_step(&replay, operation, call, twin_of(slice, i));
        close_loop(&replay, i);
    }
    return input->steps->len ? g_steal_pointer(&input) : NULL;
}

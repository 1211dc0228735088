/*
 * Slices with the same calls and kinds of arguments have one shape. Of each shape a few variants
 * are kept, which differ in their constants, and of each variant the best example.
 */
#include "recorder/collection.h"

#include "calls/calls.h"
#include "recorder/documents.h"
#include "recorder/print.h"

#include <string.h>

#define FEW_VARIANTS 4
#define MAX_VARIANTS 32 /* if each brings a constant that no slice has had */
#define MAX_KEPT 20000
#define MAX_KEPT_BYTES (64U << 20)
#define MAX_SMALL_NUMBER 64 /* up to which a number may be an enumerator in all but type */
#define MAJOR_READER_SHARE 4

typedef struct {
    guint times, variants;
} Shape;

typedef struct {
    const Shape *shape;
    const char *program;
    char *text;
    GPtrArray *stored;             /* GBytes */
    size_t bytes;                  /* that it holds */
    gint64 merit;                  /* as an example of its variant */
    gint64 worth;                  /* among all slices */
    GArray *functions, *constants; /* guint64: hashes of what it shows */
    bool is_printed;
} Variant;

struct Collection {
    const Api *api;
    GHashTable *shapes, *variants; /* by their hashes */
    GPtrArray *kept;               /* Variant */
    size_t kept_bytes;
    GHashTable *constants; /* the hashes of all that are kept */
    GHashTable *programs, *functions;
    Documents *documents;
    const char *program; /* of the log in hand */
    int major_reach;     /* from which a function's bytes are always documents */
    guint64 calls;
};

static void variant_clear(Variant *variant)
{
    g_free(variant->text);
    g_clear_pointer(&variant->stored, g_ptr_array_unref);
    g_clear_pointer(&variant->functions, g_array_unref);
    g_clear_pointer(&variant->constants, g_array_unref);
}

static void variant_free(void *variant)
{
    variant_clear(variant);
    g_free(variant);
}

Collection *collection_new(const Api *api)
{
    Collection *collection = g_new(Collection, 1);
    *collection =
        (Collection){api,
                     .shapes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .variants = g_hash_table_new(NULL, NULL),
                     .kept = g_ptr_array_new_with_free_func(variant_free),
                     .constants = g_hash_table_new(NULL, NULL),
                     .programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .functions = g_hash_table_new(NULL, NULL),
                     .documents = documents_new()};
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (api_takes_input(function))
            collection->major_reach =
                MAX(collection->major_reach, function->reach / MAJOR_READER_SHARE);
    }
    return collection;
}

void collection_free(Collection *collection)
{
    g_hash_table_unref(collection->shapes);
    g_hash_table_unref(collection->variants);
    g_ptr_array_unref(collection->kept);
    g_hash_table_unref(collection->constants);
    g_hash_table_unref(collection->programs);
    g_hash_table_unref(collection->functions);
    documents_free(collection->documents);
    g_free(collection);
}

/* --- Merging --- */

static guint64 shape_of(const Slice *slice)
{
    guint64 hash = 0;
    for (guint i = 0; i < slice->count; i++) {
        const Action *action = slice->steps[i].action;
        hash = hash_mix(hash_mix(hash, action->kind), GPOINTER_TO_SIZE(action->function));
        for (guint at = AT_RECEIVER; at < action->count; at++)
            hash = hash_mix(hash, action->arguments[at].form);
    }
    return hash;
}

/* The signature, with the small numbers that the function compares with something. */
static guint64 constants_of(const Action *action)
{
    guint64 hash = action_signature(action);
    for (guint at = AT_PARAMETERS; at < action->count; at++) {
        const Argument *argument = &action->arguments[at];
        const ApiParameter *parameter = action_parameter(action, at);
        if (parameter->role == ROLE_NUMBER && parameter->uses & USE_COMPARED &&
            argument->number >= -1 && argument->number <= MAX_SMALL_NUMBER)
            hash = hash_mix(hash, (guint64)argument->number + at);
        hash = hash_mix(hash, GPOINTER_TO_SIZE(argument->function));
    }
    return hash;
}

/* The best example has no failure, and the longest document that is printed whole. */
static gint64 merit_of(const Slice *slice)
{
    gint64 size = slice->document ? (gint64)g_bytes_get_size(slice->document->bytes) : 0;
    gint64 merit = size <= MAX_PRINTED_BYTES ? size : 1 - size / MAX_PRINTED_BYTES;
    for (guint i = 0; i < slice->count; i++) {
        const Action *action = slice->steps[i].action;
        if (action->kind != ACTION_CALL)
            continue;
        bool is_zero = !action->arguments[AT_RESULT].number;
        ApiSuccess success =
            action->function->result.pointers ? SUCCESS_NONZERO : action->function->success;
        if (action->is_thrown || success == (is_zero ? SUCCESS_NONZERO : SUCCESS_ZERO))
            merit -= 2 * MAX_PRINTED_BYTES;
    }
    return merit;
}

/* Mostly how much code its document can reach. */
static gint64 worth_of(const Slice *slice)
{
    gint64 most = 0, sum = 0;
    bool is_fed = false, is_usual = true;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slice->count; i++) {
        const Action *action = slice->steps[i].action;
        is_fed |= slice->document && action_document(action) == slice->document;
        is_usual &= !action->is_thrown;
        if (!action->function)
            continue;
        most = MAX(most, is_fed ? action->function->reach : 0);
        sum += g_hash_table_add(counted, (void *)action->function) ? action->function->reach : 0;
    }
    return (MAX_SLICE_ACTIONS * most + sum) / (is_usual ? 1 : 2);
}

static void describe(Collection *collection, Variant *variant, const Slice *slice)
{
    collection->kept_bytes -= variant->bytes;
    variant_clear(variant);
    variant->program = collection->program;
    variant->stored = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    variant->text = slice_print(slice, variant->stored);
    variant->merit = merit_of(slice);
    variant->worth = worth_of(slice);
    variant->functions = g_array_new(false, false, sizeof(guint64));
    variant->constants = g_array_new(false, false, sizeof(guint64));
    for (guint i = 0; i < slice->count; i++) {
        const Action *action = slice->steps[i].action;
        bool is_reader = slice->document && action_document(action) == slice->document;
        guint64 function = hash_mix(GPOINTER_TO_SIZE(action->function), is_reader);
        guint64 constants = constants_of(action);
        g_array_append_val(variant->functions, function);
        g_array_append_val(variant->constants, constants);
        g_hash_table_add(collection->constants, GSIZE_TO_POINTER(constants));
    }
    variant->bytes = strlen(variant->text);
    for (guint i = 0; i < variant->stored->len; i++)
        variant->bytes += g_bytes_get_size(variant->stored->pdata[i]);
    collection->kept_bytes += variant->bytes;
}

static void add_slice(const Slice *slice, void *context)
{
    Collection *collection = context;
    guint64 shape_hash = shape_of(slice), variant_hash = shape_hash;
    bool is_novel = false;
    for (guint i = 0; i < slice->count; i++) {
        guint64 constants = constants_of(slice->steps[i].action);
        variant_hash = hash_mix(variant_hash, constants);
        is_novel |= !g_hash_table_contains(collection->constants, GSIZE_TO_POINTER(constants));
    }
    /* Half of the room is for slices that show something new. */
    guint share = is_novel ? 1 : 2;
    bool has_room =
        collection->kept->len < MAX_KEPT / share && collection->kept_bytes < MAX_KEPT_BYTES / share;
    Shape *shape = g_hash_table_lookup(collection->shapes, GSIZE_TO_POINTER(shape_hash));
    if (!shape && !has_room)
        return;
    if (!shape)
        g_hash_table_insert(collection->shapes, GSIZE_TO_POINTER(shape_hash),
                            shape = g_new0(Shape, 1));
    shape->times++;

    Variant *variant = g_hash_table_lookup(collection->variants, GSIZE_TO_POINTER(variant_hash));
    if (!has_room || (variant ? merit_of(slice) <= variant->merit
                              : shape->variants >= (is_novel ? MAX_VARIANTS : FEW_VARIANTS)))
        return;
    if (!variant) {
        variant = g_memdup2(&(Variant){shape}, sizeof *variant);
        shape->variants++;
        g_ptr_array_add(collection->kept, variant);
        g_hash_table_insert(collection->variants, GSIZE_TO_POINTER(variant_hash), variant);
    }
    describe(collection, variant, slice);
}

void collection_add_log(Collection *collection, const guint8 *bytes, size_t size)
{
    g_autoptr(Log) log = log_read(collection->api, bytes, size);
    g_autoptr(History) history = history_new(collection->api, log);
    if (!history->actions->len)
        return;
    collection->program = g_hash_table_lookup(collection->programs, log->program);
    if (!collection->program)
        g_hash_table_add(collection->programs,
                         (char *)(collection->program = g_strdup(log->program)));
    g_autoptr(GHashTable) offered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < history->actions->len; i++) {
        const Action *action = history->actions->pdata[i];
        collection->calls += action->kind == ACTION_CALL;
        if (action->kind == ACTION_CALL)
            g_hash_table_add(collection->functions, (void *)action->function);
        const Argument *document = action_document(action);
        GBytes *content = !document ? NULL : document->is_piece ? document->whole : document->bytes;
        if (content &&
            (document->form != PASSED_BYTES ||
             action->function->reach >= collection->major_reach) &&
            g_hash_table_add(offered, content))
            documents_offer(collection->documents, content, action->function);
    }
    slices_cut(history, add_slice, collection);
}

/* --- Ranking --- */

static int by_worth(const void *left, const void *right)
{
    const Variant *one = *(Variant *const *)left, *other = *(Variant *const *)right;
    if (one->worth != other->worth)
        return one->worth > other->worth ? -1 : 1;
    if (one->shape->times != other->shape->times)
        return one->shape->times > other->shape->times ? -1 : 1;
    return strcmp(one->text, other->text);
}

static bool has_news(GHashTable *shown, const GArray *hashes)
{
    for (guint i = 0; i < hashes->len; i++) {
        if (!g_hash_table_contains(shown, GSIZE_TO_POINTER(g_array_index(hashes, guint64, i))))
            return true;
    }
    return false;
}

static bool print_variant(Collection *collection, Variant *variant, GString *text,
                          GHashTable *shown)
{
    g_autofree char *head = g_strdup_printf(CALLS_TRACE_PREFIX "records %s %u\n", variant->program,
                                            variant->shape->times);
    if (text->len + strlen(head) + strlen(variant->text) > MAX_RECORDING_BYTES ||
        !documents_require(collection->documents, variant->stored))
        return false;
    g_string_append(g_string_append(text, head), variant->text);
    for (guint i = 0; i < variant->functions->len; i++) {
        g_hash_table_add(shown, GSIZE_TO_POINTER(g_array_index(variant->functions, guint64, i)));
        g_hash_table_add(shown, GSIZE_TO_POINTER(g_array_index(variant->constants, guint64, i)));
    }
    return variant->is_printed = true;
}

Recorded collection_finish(Collection *collection)
{
    enum {
        NEW_FUNCTIONS,
        NEW_CONSTANTS,
        THE_REST
    };
    Recorded recorded = {g_string_new(NULL), .counts = json_object()};
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_ptr_array_sort(collection->kept, by_worth);
    guint slices = 0;
    for (int pass = NEW_FUNCTIONS; pass <= THE_REST; pass++) {
        for (guint i = 0; i < collection->kept->len && slices < MAX_SLICES; i++) {
            Variant *variant = collection->kept->pdata[i];
            const GArray *news = pass == NEW_FUNCTIONS ? variant->functions : variant->constants;
            if (!variant->is_printed && (pass == THE_REST || has_news(shown, news)))
                slices += print_variant(collection, variant, recorded.calls, shown);
        }
    }
    recorded.documents = documents_list(collection->documents);
    json_set_number(recorded.counts, "programs", g_hash_table_size(collection->programs));
    json_set_number(recorded.counts, "calls", (double)collection->calls);
    json_set_number(recorded.counts, "slices", slices);
    json_set_number(recorded.counts, "documents", recorded.documents->len);
    json_set_number(recorded.counts, "functions", g_hash_table_size(collection->functions));
    return recorded;
}

void recorded_clear(Recorded *recorded)
{
    g_string_free(recorded->calls, true);
    g_ptr_array_unref(recorded->documents);
    json_free(recorded->counts);
}

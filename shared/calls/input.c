#include "calls/input.h"

#include <string.h>

#define MARKER_BYTES 4

/* What version 0.1 wrote. */
#define PLACED_MARKER "\365OP\365"
#define PLACED_MARKER_IN_SOURCE "\"\\xF5OP\\xF5\""
#define TABLE "harness_operation_table[]"
/* The start of a row, a comment or the end. A person may have laid the table out anew. */
#define TABLE_PART "\\{\\s*\"(\\w+)\"|/\\*.*?\\*/|//[^\\n]*|;"

typedef struct {
    guint16 place;
    guint8 repeats, span, picks[INPUT_PICKS];
    guint32 choices[INPUT_CHOICES];
} PlacedHead;

static void step_clear(void *step)
{
    g_bytes_unref(((InputStep *)step)->recorded);
    g_bytes_unref(((InputStep *)step)->texts);
}

Input *input_new(GBytes *document)
{
    Input input = {g_bytes_ref(document), g_array_new(false, false, sizeof(InputStep)),
                   g_bytes_new(NULL, 0)};
    g_array_set_clear_func(input.steps, step_clear);
    return g_memdup2(&input, sizeof input);
}

void input_free(Input *input)
{
    g_bytes_unref(input->document);
    g_array_unref(input->steps);
    g_bytes_unref(input->choices);
    g_free(input);
}

void input_add_step(Input *input, StepHead head, GBytes *texts)
{
    head.recorded = 0;
    InputStep step = {head, g_bytes_new(NULL, 0),
                      texts ? g_bytes_ref(texts) : g_bytes_new(NULL, 0)};
    g_array_append_val(input->steps, step);
}

static void add_recorded(Input *input, const void *rows, size_t size)
{
    InputStep *step = input_step(input, input->steps->len - 1);
    GByteArray *array = g_bytes_unref_to_array(step->recorded);
    step->recorded = g_byte_array_free_to_bytes(g_byte_array_append(array, rows, (guint)size));
    step->head.recorded += (guint16)(size / sizeof(Recorded));
}

guint32 input_seal(const char *label, RecordedKind kind, gint64 value)
{
    return input_operation(label) + (guint32)(((guint64)value * 8 + kind) % 4294967291U * 40503);
}

void input_add_recorded(Input *input, const char *label, RecordedKind kind, gint64 value)
{
    add_recorded(input, &(Recorded){input_seal(label, kind, value), kind, value}, sizeof(Recorded));
}

Input *input_copy(const Input *input)
{
    Input *copy = input_new(input->document);
    for (guint i = 0; i < input->steps->len; i++) {
        const InputStep *step = input_step(input, i);
        input_add_step(copy, step->head, step->texts);
        add_recorded(copy, g_bytes_get_data(step->recorded, NULL),
                     g_bytes_get_size(step->recorded));
    }
    g_bytes_unref(copy->choices);
    copy->choices = g_bytes_ref(input->choices);
    return copy;
}

/* The bytes from `*at` up to the next marker, at which it leaves `*at`. */
static GBytes *take_until(GBytes *bytes, size_t *at, const char *marker)
{
    size_t size = 0, start = *at;
    const char *data = g_bytes_get_data(bytes, &size);
    const char *end =
        start < size ? memmem(data + start, size - start, marker, MARKER_BYTES) : NULL;
    *at = end ? (size_t)(end - data) : size;
    return g_bytes_new_from_bytes(bytes, start, *at - start);
}

/* Reads the head after the marker at `*at`. False if it is cut short. */
static bool take_head(GBytes *bytes, size_t *at, void *head, size_t size)
{
    if (*at + MARKER_BYTES + size > g_bytes_get_size(bytes))
        return false;
    memcpy(head, (const char *)g_bytes_get_data(bytes, NULL) + *at + MARKER_BYTES, size);
    *at += MARKER_BYTES + size;
    return true;
}

Input *input_read(GBytes *bytes, InputLayout layout)
{
    size_t at = 0, size = g_bytes_get_size(bytes), tail = MIN(layout.choice_bytes, size);
    g_autoptr(GBytes) document = layout.has_steps ? take_until(bytes, &at, INPUT_MARKER)
                                                  : g_bytes_new_from_bytes(bytes, 0, size - tail);
    Input *input = input_new(document);
    if (tail) {
        /* Choices that are missing are zero, and having them all lets the document grow. */
        guint8 *choices = g_malloc0(layout.choice_bytes);
        memcpy(choices, (const char *)g_bytes_get_data(bytes, NULL) + size - tail, tail);
        g_bytes_unref(input->choices);
        input->choices = g_bytes_new_take(choices, layout.choice_bytes);
    }
    for (StepHead head; layout.has_steps && take_head(bytes, &at, &head, sizeof head);) {
        const char *rows = (const char *)g_bytes_get_data(bytes, NULL) + at;
        size_t recorded = MIN(head.recorded, (size - at) / sizeof(Recorded)) * sizeof(Recorded);
        at += recorded;
        g_autoptr(GBytes) texts = take_until(bytes, &at, INPUT_MARKER);
        input_add_step(input, head, texts);
        add_recorded(input, rows, recorded);
    }
    return input;
}

static void append(GByteArray *array, GBytes *bytes)
{
    g_byte_array_append(array, g_bytes_get_data(bytes, NULL), (guint)g_bytes_get_size(bytes));
}

GBytes *input_write(const Input *input)
{
    GByteArray *bytes = g_byte_array_new();
    append(bytes, input->document);
    for (guint i = 0; i < input->steps->len; i++) {
        const InputStep *step = input_step(input, i);
        g_byte_array_append(bytes, (const guint8 *)INPUT_MARKER, MARKER_BYTES);
        g_byte_array_append(bytes, (const guint8 *)&step->head, sizeof step->head);
        append(bytes, step->recorded);
        append(bytes, step->texts);
    }
    append(bytes, input->choices);
    return g_byte_array_free_to_bytes(bytes);
}

guint32 input_operation(const char *name)
{
    guint32 hash = 2166136261U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (guint8)*name) * 16777619U;
    return hash;
}

GStrv input_places_of(const char *harness)
{
    const char *table = strstr(harness, PLACED_MARKER_IN_SOURCE) ? strstr(harness, TABLE) : NULL;
    if (!table)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GRegex) pattern = g_regex_new(TABLE_PART, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, table, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *part = g_match_info_fetch(match, 0);
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (*part == ';')
            break;
        if (*part == '{')
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

GBytes *input_migrate(const GString *stored, const char *const *places)
{
    if (!memmem(stored->str, stored->len, PLACED_MARKER, MARKER_BYTES) ||
        memmem(stored->str, stored->len, INPUT_MARKER, MARKER_BYTES))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(stored->str, stored->len);
    size_t at = 0;
    g_autoptr(GBytes) document = take_until(bytes, &at, PLACED_MARKER);
    g_autoptr(Input) input = input_new(document);
    guint count = places ? g_strv_length((char **)places) : 0;
    for (PlacedHead old; count && take_head(bytes, &at, &old, sizeof old);) {
        g_autoptr(GBytes) texts = take_until(bytes, &at, PLACED_MARKER);
        StepHead head = {input_operation(places[old.place % count]), old.repeats, old.span};
        memcpy(head.picks, old.picks, sizeof head.picks);
        memcpy(head.choices, old.choices, sizeof head.choices);
        input_add_step(input, head, texts);
    }
    return input_write(input);
}

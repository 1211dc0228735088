/* Each part of an input is a row of elements. Pieces of it are cut, from halves down to single
 * ones. */
#include "calls/shrink.h"

#include <string.h>

#define MAX_BATCH_BYTES (4 << 20)
#define MAX_ROUNDS 3
#define VALUE_BYTES (sizeof(StepHead) - offsetof(StepHead, picks))

typedef struct {
    size_t start;
    size_t size; /* 0 once every cut has been tried */
} Cut;

/* `step` says whose, for a part that each step has. `apply` is false if it changes nothing. */
typedef struct {
    size_t (*length)(const Input *input, guint step);
    bool (*apply)(Input *input, guint step, Cut cut);
    bool is_of_step;
} Part;

static void remove_bytes(GBytes **bytes, Cut cut)
{
    GByteArray *array = g_bytes_unref_to_array(*bytes);
    *bytes = g_byte_array_free_to_bytes(
        g_byte_array_remove_range(array, (guint)cut.start, (guint)cut.size));
}

static bool clear_bits(guint8 *bytes, Cut cut)
{
    bool was_set = false;
    for (size_t bit = cut.start; bit < cut.start + cut.size; bit++) {
        was_set |= bytes[bit / 8] >> bit % 8 & 1;
        bytes[bit / 8] &= (guint8) ~(1U << bit % 8);
    }
    return was_set;
}

static size_t count_steps(const Input *input, guint step G_GNUC_UNUSED)
{
    return input->steps->len;
}

/* One stays, since an input with none would get the main operation in its place. */
static bool remove_steps(Input *input, guint step G_GNUC_UNUSED, Cut cut)
{
    return cut.size < input->steps->len &&
           g_array_remove_range(input->steps, (guint)cut.start, (guint)cut.size);
}

static size_t count_repeats(const Input *input, guint step)
{
    return input_step(input, step)->head.repeats;
}

static bool remove_repeats(Input *input, guint step, Cut cut)
{
    input_step(input, step)->head.repeats -= (guint8)cut.size;
    return cut.start == 0;
}

static size_t count_value_bits(const Input *input G_GNUC_UNUSED, guint step G_GNUC_UNUSED)
{
    return 8 * VALUE_BYTES;
}

static bool clear_values(Input *input, guint step, Cut cut)
{
    return clear_bits((guint8 *)&input_step(input, step)->head + offsetof(StepHead, picks), cut);
}

static size_t count_choice_bits(const Input *input, guint step G_GNUC_UNUSED)
{
    return 8 * g_bytes_get_size(input->choices);
}

static bool clear_choices(Input *input, guint step G_GNUC_UNUSED, Cut cut)
{
    GByteArray *choices = g_bytes_unref_to_array(input->choices);
    bool was_set = clear_bits(choices->data, cut);
    input->choices = g_byte_array_free_to_bytes(choices);
    return was_set;
}

static size_t count_document(const Input *input, guint step G_GNUC_UNUSED)
{
    return g_bytes_get_size(input->document);
}

static bool cut_document(Input *input, guint step G_GNUC_UNUSED, Cut cut)
{
    remove_bytes(&input->document, cut);
    return true;
}

static size_t count_texts(const Input *input, guint step)
{
    return g_bytes_get_size(input_step(input, step)->texts);
}

static bool cut_texts(Input *input, guint step, Cut cut)
{
    remove_bytes(&input_step(input, step)->texts, cut);
    return true;
}

static const Part call_parts[] = {
    {count_steps, remove_steps},
    {count_repeats, remove_repeats, true},
    {count_value_bits, clear_values, true},
    {count_choice_bits, clear_choices},
};
static const Part byte_parts[] = {
    {count_texts, cut_texts, true},
    {count_document, cut_document},
};

typedef struct {
    const Shrinker *shrinker;
    Input *best;
    int runs; /* that are left */
    bool has_changed;
    bool is_out_of_time;
} Shrinking;

/* The cut as far as it lies within `length` elements, or else the first of the next size. */
static Cut settle(Cut cut, size_t length)
{
    if (cut.start < length)
        return cut;
    return (Cut){0, cut.size > 1 && length ? (MIN(cut.size, length) + 1) / 2 : 0};
}

static Cut after(Cut cut, size_t length)
{
    return settle((Cut){cut.start + cut.size, cut.size}, length);
}

/* NULL if the cut changes nothing. */
static Input *with_cut(const Shrinking *shrinking, const Part *part, guint step, Cut cut)
{
    g_autoptr(Input) input = input_copy(shrinking->best);
    cut.size = MIN(cut.size, part->length(input, step) - cut.start);
    return part->apply(input, step, cut) ? g_steal_pointer(&input) : NULL;
}

/* Tries one batch of cuts, and gives the one to go on from. */
static Cut try_batch(Shrinking *shrinking, const Part *part, guint step, Cut next)
{
    const Shrinker *shrinker = shrinking->shrinker;
    size_t length = part->length(shrinking->best, step), bytes = 0;
    g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(Cut));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (; next.size && inputs->len < shrinker->batch && bytes < MAX_BATCH_BYTES;
         next = after(next, length)) {
        g_autoptr(Input) input = with_cut(shrinking, part, step, next);
        if (!input)
            continue;
        g_array_append_val(cuts, next);
        g_ptr_array_add(inputs, input_write(input));
        bytes += g_bytes_get_size(inputs->pdata[inputs->len - 1]);
    }
    if (!inputs->len)
        return next;

    Tried tried = shrinker->run(inputs, shrinker->context);
    shrinking->runs--;
    shrinking->is_out_of_time = tried.count == 0;
    Cut last = g_array_index(cuts, Cut, CLAMP(tried.count, 1, cuts->len) - 1);
    if (!tried.count || !tried.is_alike)
        return after(last, length);
    g_autoptr(Input) larger = shrinking->best;
    shrinking->best = with_cut(shrinking, part, step, last);
    shrinking->has_changed = true;
    return settle(last, part->length(shrinking->best, step));
}

static void shrink_parts(Shrinking *shrinking, const Part *parts, size_t count, int runs)
{
    shrinking->runs = runs;
    shrinking->has_changed = true;
    for (int round = 0; round < MAX_ROUNDS && shrinking->has_changed; round++) {
        shrinking->has_changed = false;
        for (const Part *part = parts; part < parts + count; part++) {
            for (guint step = 0; step < (part->is_of_step ? shrinking->best->steps->len : 1);
                 step++) {
                Cut next = {0, part->length(shrinking->best, step)};
                while (next.size && shrinking->runs > 0 && !shrinking->is_out_of_time)
                    next = try_batch(shrinking, part, step, next);
            }
        }
    }
}

void input_shrink(Input **input, const Shrinker *shrinker)
{
    Shrinking shrinking = {shrinker, *input};
    size_t parts = shrinker->only_steps ? 1 : G_N_ELEMENTS(call_parts);
    shrink_parts(&shrinking, call_parts, parts, shrinker->call_runs);
    int spare = shrinking.runs;
    shrink_parts(&shrinking, byte_parts, G_N_ELEMENTS(byte_parts), shrinker->byte_runs);
    /* A shorter document may need fewer calls. */
    if (shrinker->byte_runs)
        shrink_parts(&shrinking, call_parts, parts, spare);
    *input = shrinking.best;
}

#include "runner/triage/sequence.h"

#include <criterion/criterion.h>
#include <string.h>

#define MARK "#fuzzer-inputs 1\n"

static bool has(const SequenceEntry *entry, char letter)
{
    return memchr(entry->bytes, letter, entry->size) != NULL;
}

typedef struct {
    guint64 needed; /* inputs with a "B", after one with an "A" */
    int tries_left;
} Flaw;

static SequenceResult run(const GArray *sequence, void *context)
{
    Flaw *flaw = context;
    if (flaw->tries_left-- <= 0)
        return SEQUENCE_STOP;
    bool is_armed = false;
    guint64 count = 0;
    for (guint i = 0; i < sequence->len; i++) {
        const SequenceEntry *entry = &g_array_index(sequence, SequenceEntry, i);
        count += is_armed && has(entry, 'B') ? entry->times : 0;
        is_armed |= has(entry, 'A');
    }
    return count >= flaw->needed ? SEQUENCE_CRASHES : SEQUENCE_SURVIVES;
}

/* Of 300,000 inputs, one has an "A", and every `step`th after it a "B". */
static GString *shrink(int armed_at, int step, Flaw flaw)
{
    g_autoptr(GString) text = g_string_new(MARK);
    for (int i = 1; i <= 300000; i++) {
        bool counts = i > armed_at && i % step == 0;
        g_string_append_printf(text, "1 7\n%06d%c\n", i, i == armed_at ? 'A' : counts ? 'B' : '-');
    }
    g_autoptr(GArray) sequence = sequence_parse(text);
    return sequence_shrink(sequence, run, &flaw);
}

Test(sequence, two_inputs_far_apart_are_all_that_is_left)
{
    g_autoptr(GString) small = shrink(1234, 300000, (Flaw){1, 400});
    cr_assert_str_eq(g_string_truncate(small, 200)->str, MARK "1 1\nA\n1 1\nB\n");
}

Test(sequence, inputs_that_only_count_become_one_that_is_repeated)
{
    g_autoptr(GString) small = shrink(7, 3, (Flaw){99998, 400});
    cr_assert_str_eq(g_string_truncate(small, 200)->str, MARK "1 1\nA\n99998 1\nB\n");
}

Test(sequence, what_is_left_when_time_runs_out_still_crashes)
{
    g_autoptr(GString) small = shrink(1234, 300000, (Flaw){1, 12});
    g_autoptr(GArray) sequence = sequence_parse(small);
    cr_assert_lt(sequence->len, 300000);
    cr_assert_eq(run(sequence, &(Flaw){1, 1}), SEQUENCE_CRASHES);
}

Test(sequence, any_bytes_survive_and_a_damaged_end_is_left_out)
{
    static const char whole[] = MARK "2 0\n\n3 4\n\0\n1 \n";
    static const char *const ends[] = {"", "1", "1 9\nab\n", "1 1\nab", "-1 1\na\n", "0 1\na\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autoptr(GString) text = g_string_new_len(whole, sizeof whole - 1);
        g_autoptr(GArray) sequence = sequence_parse(g_string_append(text, ends[i]));
        g_autoptr(GString) again = sequence_text(sequence);
        cr_assert_eq(sequence_count(sequence), 5);
        cr_assert(again->len == sizeof whole - 1 && !memcmp(again->str, whole, again->len));
    }
    g_autoptr(GString) plain = g_string_new("1 1\na\n");
    cr_assert_eq(sequence_count_in(plain), 0);
}

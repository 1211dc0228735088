#include "steps.h"

#include <criterion/criterion.h>

#define MARKER "\xF5OP\xF5"
/* A whole head, which starts with the operation's number. */
#define STEP(operation) MARKER operation "\x01.............................................."
#define BYTES(text) text, sizeof(text) - 1

Test(steps, an_input_splits_at_its_markers_and_joins_again)
{
    static const struct {
        const char *bytes;
        size_t size;
        guint parts;
    } cases[] = {
        {BYTES(""), 1},
        {BYTES("a document"), 1},
        {BYTES(STEP("a")), 2},
        {BYTES("document" STEP("a") "text" STEP("b")), 3},
        {BYTES(MARKER "a marker in a head is data" STEP("a")), 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) input = g_bytes_new_static(cases[i].bytes, cases[i].size);
        g_autoptr(GPtrArray) parts = steps_split(input);
        g_autoptr(GBytes) joined = steps_join(parts, 0, 0);
        cr_expect_eq(parts->len, cases[i].parts, "case %zu has %u parts", i, parts->len);
        cr_expect(g_bytes_equal(input, joined), "case %zu", i);
    }
}

Test(steps, a_step_is_left_out_with_its_text_and_so_is_one_that_is_cut_short)
{
    g_autoptr(GBytes) input =
        g_bytes_new_static(BYTES("document" STEP("a") "text" STEP("b") MARKER "half a head"));
    g_autoptr(GBytes) expected = g_bytes_new_static(BYTES("document" STEP("b")));
    g_autoptr(GPtrArray) parts = steps_split(input);
    g_autoptr(GBytes) joined = steps_join(parts, 1, 1);
    cr_expect(g_bytes_equal(joined, expected));
    cr_expect_eq(steps_operation(parts->pdata[2]), 0x100 + 'b');
}

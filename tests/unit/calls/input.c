#include "calls/input.h"

#include "base/text.h"

#include <criterion/criterion.h>
#include <string.h>

#define STEPS ((InputLayout){.has_steps = true})
#define OLD_MARKER "\365OP\365"
#define BYTES(text) g_bytes_new_static(text, sizeof(text) - 1)
#define HOLDS(bytes, text) holds(bytes, text, sizeof(text) - 1)

static bool holds(GBytes *bytes, const char *text, size_t size)
{
    g_autoptr(GBytes) expected = g_bytes_new_static(text, size);
    return g_bytes_equal(bytes, expected);
}

/* "doc", a step with this head and two texts, and a step with none. */
static GBytes *two_steps(StepHead first)
{
    g_autoptr(GBytes) document = BYTES("doc");
    g_autoptr(GBytes) texts = BYTES("key\0value");
    g_autoptr(Input) input = input_new(document);
    input_add_step(input, first, texts);
    input_add_step(input, (StepHead){input_operation("last")}, NULL);
    return input_write(input);
}

Test(input, what_is_written_is_read_back)
{
    StepHead head = {input_operation("first"), INPUT_TO_THE_END, 2, 0, {1, 2, 3, 4}, {5, [9] = 6}};
    g_autoptr(GBytes) bytes = two_steps(head);
    g_autoptr(Input) input = input_read(bytes, STEPS);
    cr_expect(HOLDS(input->document, "doc"));
    cr_assert_eq(input->steps->len, 2);
    cr_expect_arr_eq(&input_step(input, 0)->head, &head, sizeof head);
    cr_expect(HOLDS(input_step(input, 0)->texts, "key\0value"));
    cr_expect_eq(input_step(input, 1)->head.operation, input_operation("last"));
    g_autoptr(Input) copy = input_copy(input);
    g_autoptr(GBytes) again = input_write(copy);
    cr_expect(g_bytes_equal(again, bytes));
}

Test(input, stored_corpora_pin_the_layout_and_the_hash)
{
    cr_expect_eq(sizeof(StepHead), 52);
    cr_expect_eq(input_operation("foobar"), 0xBF9CF968);
}

Test(input, a_plain_harness_has_its_choices_last_and_a_persons_has_only_a_document)
{
    g_autoptr(GBytes) bytes = BYTES("a" INPUT_MARKER "xy");
    g_autoptr(Input) plain = input_read(bytes, (InputLayout){.choice_bytes = 2});
    cr_expect(HOLDS(plain->document, "a" INPUT_MARKER) && HOLDS(plain->choices, "xy"));
    g_autoptr(Input) own = input_read(bytes, (InputLayout){0});
    cr_expect(g_bytes_equal(own->document, bytes) && own->steps->len == 0);
}

Test(input, a_step_that_is_cut_short_is_left_out)
{
    g_autoptr(GBytes) whole = two_steps((StepHead){1});
    for (size_t lost = 1; lost <= sizeof(StepHead); lost++) {
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) - lost);
        g_autoptr(Input) input = input_read(cut, STEPS);
        cr_assert_eq(input->steps->len, 1);
        cr_expect(HOLDS(input_step(input, 0)->texts, "key\0value"));
    }
}

Test(input, a_marker_inside_a_head_starts_no_step)
{
    StepHead head = {1};
    memcpy(&head.choices[3], INPUT_MARKER, sizeof head.choices[3]);
    g_autoptr(GBytes) bytes = two_steps(head);
    g_autoptr(Input) input = input_read(bytes, STEPS);
    cr_assert_eq(input->steps->len, 2);
    cr_expect_arr_eq(&input_step(input, 0)->head, &head, sizeof head);
}

/* As version 0.1 wrote it: place, repeats, span, four picks and ten choices, of which one is set.
 */
static void add_old_step(GString *input, char place, const char *texts)
{
    const char head[48] = {place, 0, '\377', 2, 1, 2, 3, 4, [44] = '\365', 'O', 'P', '\365'};
    g_string_append(input, OLD_MARKER);
    g_string_append(g_string_append_len(input, head, sizeof head), texts);
}

static GString *old_input(void)
{
    GString *input = g_string_new("doc");
    add_old_step(input, 1, "key");
    add_old_step(input, 5, "");
    return g_string_append(input, OLD_MARKER "cut short");
}

Test(input, migration_names_each_step_by_the_table)
{
    g_autoptr(GString) old = old_input();
    g_autoptr(GBytes) bytes = input_migrate(old, STRINGS("parse", "get", "release"));
    g_autoptr(Input) input = input_read(bytes, STEPS);
    cr_expect(HOLDS(input->document, "doc"));
    cr_assert_eq(input->steps->len, 2);
    StepHead head = {input_operation("get"), INPUT_TO_THE_END,  2, 0,
                     {1, 2, 3, 4},           {[9] = 0xF5504FF5}};
    cr_expect_arr_eq(&input_step(input, 0)->head, &head, sizeof head);
    cr_expect(HOLDS(input_step(input, 0)->texts, "key"));
    cr_expect_eq(input_step(input, 1)->head.operation, input_operation("release"));

    g_autoptr(GString) migrated =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    cr_expect_null(input_migrate(migrated, STRINGS("parse")));
}

Test(input, migration_without_a_table_keeps_the_document)
{
    g_autoptr(GString) old = old_input();
    g_autoptr(GBytes) bytes = input_migrate(old, NULL);
    cr_expect(HOLDS(bytes, "doc"));
    g_autoptr(GString) sample = g_string_new("doc");
    cr_expect_null(input_migrate(sample, NULL));
}

#define OLD_ENGINE "static const char harness_marker[] = \"\\xF5OP\\xF5\";\n"
#define TABLE                                                            \
    "static const HarnessOperation harness_operation_table[] = {\r\n"    \
    "    {\"parse\", call_parse, 3, HARNESS_DOCUMENT, NULL},\r\n"        \
    "    /* {\"gone\", call_gone, 1, 0, NULL}; */ // {\"gone_too\"}\r\n" \
    "    {\r\n \"finish\", NULL, 1, 0, \"parse\" } };\r\n"               \
    "static const char *const other[] = {\"other\"};\r\n"

Test(input, only_a_released_harness_has_places_however_it_is_laid_out)
{
    g_auto(GStrv) places = input_places_of(OLD_ENGINE TABLE);
    cr_expect(g_strv_equal((const char *const *)places, STRINGS("parse", "finish")));
    cr_expect_null(input_places_of(TABLE));
    cr_expect_null(input_places_of(OLD_ENGINE));
}

#include "calls/shrink.h"

#include <criterion/criterion.h>
#include <string.h>

#define LAYOUT ((InputLayout){.has_steps = true})

/* It takes a '!' in the document, and a step "b" with the bit 4 set, repeated at least twice. */
static bool crashes(GBytes *bytes)
{
    g_autoptr(Input) input = input_read(bytes, LAYOUT);
    size_t size = 0;
    const char *document = g_bytes_get_data(input->document, &size);
    for (guint i = 0; size && memchr(document, '!', size) && i < input->steps->len; i++) {
        StepHead head = input_step(input, i)->head;
        if (head.operation == input_operation("b") && head.choices[2] & 4 && head.repeats >= 2)
            return true;
    }
    return false;
}

static Tried run(const GPtrArray *inputs, void *runs)
{
    ++*(int *)runs;
    for (guint i = 0; i < inputs->len; i++) {
        if (crashes(inputs->pdata[i]))
            return (Tried){i + 1, true};
    }
    return (Tried){inputs->len, false};
}

static Input *large_input(void)
{
    g_autoptr(GBytes) document = g_bytes_new_static("some text, and then! some more", 30);
    Input *input = input_new(document);
    for (const char *name = "acbca"; *name; name++) {
        StepHead head = {input_operation((char[]){*name, 0}), 20, 1, 0, {1, 2}, {9, 8, 0xFF, 6}};
        input_add_step(input, head, document);
    }
    return input;
}

Test(shrink, only_what_the_crash_needs_is_left)
{
    int runs = 0;
    g_autoptr(Input) input = large_input();
    input_shrink(&input, &(Shrinker){run, &runs, 32, 100, 100});
    cr_assert_eq(input->steps->len, 1);
    StepHead wanted = {input_operation("b"), 2, 1, .choices = {0, 0, 4}};
    cr_expect_arr_eq(&input_step(input, 0)->head, &wanted, sizeof wanted);
    cr_expect_eq(g_bytes_get_size(input_step(input, 0)->texts), 0);
    cr_expect_eq(g_bytes_get_size(input->document), 1);
}

Test(shrink, its_work_is_bounded_by_a_count)
{
    int runs = 0;
    g_autoptr(Input) input = large_input();
    input_shrink(&input, &(Shrinker){run, &runs, 1, 3, 2});
    cr_expect_eq(runs, 5);
    g_autoptr(GBytes) bytes = input_write(input);
    cr_expect(crashes(bytes));
}

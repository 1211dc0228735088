#include "base/text.h"

#include <criterion/criterion.h>

Test(text, times_take_units_in_any_case)
{
    static const struct {
        const char *text;
        double seconds; /* -1 if it is refused */
    } cases[] = {{"90", 90}, {"90s", 90}, {"1.5m", 90}, {"2H", 7200}, {"0", 0},     {"-1", -1},
                 {"", -1},   {"1d", -1},  {"1e3", -1},  {"nan", -1},  {"9999h", -1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double seconds = 0;
        bool read = text_to_seconds(cases[i].text, &seconds, NULL);
        cr_assert_eq(read ? seconds : -1, cases[i].seconds, "%s", cases[i].text);
    }
}

Test(text, no_escape_sequence_reaches_a_terminal)
{
    g_autofree char *text = text_printable("a\033[2J\r\né and more", -1, 8);
    cr_assert_str_eq(text, "a\uFFFD[2J\né…");
}

Test(text, a_value_is_not_expanded_again)
{
    g_autofree char *text = text_expand("{{a}}+{{b}}", STRINGS("a", "{{b}}", "b", "2"), NULL);
    cr_assert_str_eq(text, "{{b}}+2");
    cr_assert_null(text_expand("{{c}}", STRINGS("a", "1"), NULL));
}

Test(text, timestamps_are_utc)
{
    g_autofree char *text = text_from_unix_time(86400.25);
    cr_assert_str_eq(text, "1970-01-02T00:00:00.250000+00:00");
}

Test(text, a_tail_is_printable_wherever_it_is_cut)
{
    g_autofree char *cut = text_tail("aé\0b", 5, 3);
    g_autofree char *whole = text_tail("ab", 2, 3);
    cr_assert_str_eq(cut, "\uFFFD\uFFFDb");
    cr_assert_str_eq(whole, "ab");
}

Test(text, a_capture_goes_by_lines_and_takes_any_bytes)
{
    g_autofree char *word = text_capture("\xff\nkey one\nkey two", "^key (\\w+)$");
    cr_assert_str_eq(word, "one");
    cr_assert_null(text_capture("a key one", "^key (\\w+)$"));
}

#include "base/json.h"

#include <criterion/criterion.h>
#include <string.h>

Test(json, what_would_lose_data_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"{\"a\": 1, \"a\": 2}", "twice"},
        {"\"a\\u0000b\"", "\\u0000"},
        {"\"\\u12g4\"", "broken"},
        {"\"\xff\"", "UTF-8"},
        {"{} {}", "line 1"},
        {"[1,\n\n]", "line 3"},
        {"1e999", "too large"},
        {"\x01 1", "control"},
        {"", "syntax"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(json_parse(cases[i][0], -1, &error), "%s", cases[i][0]);
        cr_assert(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}

Test(json, nesting_is_bounded)
{
    for (int depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        g_autofree char *opening = g_strnfill(depth, '[');
        g_autofree char *closing = g_strnfill(depth, ']');
        g_autofree char *text = g_strconcat(opening, closing, NULL);
        g_autoptr(Json) value = json_parse(text, -1, NULL);
        cr_assert_eq(value != NULL, depth == JSON_MAX_DEPTH);
    }
}

Test(json, equality_minds_the_order_of_items_and_not_of_members)
{
    static const struct {
        const char *one, *other;
        bool are_equal;
    } cases[] = {
        {"{\"a\": [1, {}], \"b\": null}", "{\"b\": null, \"a\": [1, {}]}", true},
        {"{\"a\": 1}", "{\"a\": 1, \"b\": 2}", false},
        {"{\"a\": null}", "{\"A\": null}", false},
        {"[1, 2]", "[2, 1]", false},
        {"[1]", "[1, 1]", false},
        {"[]", "{}", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) left = json_parse(cases[i].one, -1, NULL);
        g_autoptr(Json) right = json_parse(cases[i].other, -1, NULL);
        cr_expect_eq(json_equal(left, right), cases[i].are_equal, "case %zu", i);
        cr_expect_eq(json_equal(right, left), cases[i].are_equal, "case %zu", i);
    }
}

Test(json, a_byte_order_mark_and_crlf_change_nothing)
{
    g_autoptr(Json) value = json_parse("\xEF\xBB\xBF\r\n{\r\n\"Key\": 1}\r\n", -1, NULL);
    cr_assert_eq(json_get_int(value, "Key"), 1);
    cr_assert_null(json_get(value, "key"));
}

Test(json, whatever_is_written_can_be_read_back)
{
    g_autoptr(Json) object = json_object();
    json_set_text(object, "text", "first");
    json_set_text(object, "text", "tab\there \xff");
    g_autofree char *printed = json_print_pretty(object);
    g_autoptr(Json) again = json_parse(printed, -1, NULL);
    cr_assert_str_eq(json_get_text(again, "text"), "tab\there \\xFF");
}

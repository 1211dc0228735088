#include "base/filename.h"

#include "base/json.h"

#include <criterion/criterion.h>
#include <string.h>

Test(filename, every_name_has_a_spelling_of_its_own_that_leads_back)
{
    const char *rows[][2] = {
        {"café\n.c", "café\n.c"},    {"caf\xE9.c", "caf\\xE9.c"}, {"\xE9\xE9é", "\\xE9\\xE9é"},
        {"caf\\xE9", "caf\\x5CxE9"}, {"\\\xE9", "\\\\xE9"},       {"\\x2F\\x2E", "\\x2F\\x2E"},
        {"a\\x00\\x", "a\\x00\\x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *spelled = filename_spell_exactly(rows[i][0]);
        g_autofree char *bytes = filename_bytes(spelled);
        cr_expect_str_eq(spelled, rows[i][1]);
        cr_expect_str_eq(bytes, rows[i][0]);
    }
}

Test(filename, a_name_from_python_is_read_and_a_whole_pair_is_left_alone)
{
    const char *text = "[\"caf\\udce9\", \"\\ud83d\\udc80\", \"\\\\udce9\"]";
    g_autoptr(Json) names = json_parse_file(text, strlen(text), NULL);
    g_autofree char *printed = json_print(names);
    cr_expect_str_eq(printed, "[\"caf\\\\xE9\",\"\U0001F480\",\"\\\\udce9\"]");
    cr_expect_null(json_parse_file("[\"\\ud83d\\", 9, NULL));
}

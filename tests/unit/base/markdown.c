#include "base/markdown.h"

#include <criterion/criterion.h>

Test(markdown, untrusted_text_stays_text)
{
    static const struct {
        void (*append)(GString *page, const char *text);
        const char *text, *expected;
    } cases[] = {
        {markdown_code, "a_b<c>", "`a_b<c>`"},
        {markdown_code, "`a``", "``` `a`` ```"},
        {markdown_code, "a\n# b", "`a # b`"},
        {markdown_code, "a|<b>", "a\\|&lt;b\\>"},
        {markdown_code, "", ""},
        {markdown_text, "[a](b) *c* _d_ e_f", "\\[a\\](b) \\*c\\* \\_d\\_ e_f"},
        {markdown_text, "<img>\x1b", "&lt;img\\>\uFFFD"},
        {markdown_block, "a\n```\nb\n", "````text\na\n```\nb\n````\n\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) page = g_string_new(NULL);
        cases[i].append(page, cases[i].text);
        cr_expect_str_eq(page->str, cases[i].expected);
    }
}

#include "apimodel/expression.h"

#include <criterion/criterion.h>

Test(expression, nothing_but_one_expression_is_sound)
{
    cr_expect(expression_is_sound("is_list($0) || ($this->flags & ns::LAST) != -1"));
    static const char *const unsound[] = {"a; b",      "a) || (b", "a /* b",
                                          "f(\"id\")", "a<:0:>",   "(a"};
    for (size_t i = 0; i < G_N_ELEMENTS(unsound); i++)
        cr_expect_not(expression_is_sound(unsound[i]), "%s", unsound[i]);
}

Test(expression, an_argument_keeps_its_meaning_wherever_it_stands)
{
    ExpressionArguments arguments = {"*box", "count", [EXPRESSION_THIS] = "&self"};
    g_autofree char *text =
        expression_expand("$0.size > $1 && f($0, $this) && $this->on", arguments);
    cr_expect_str_eq(text, "(*box).size > count && f(*box, &self) && (&self)->on");
    cr_expect_null(expression_expand("$2 > 0", arguments));
    cr_expect_null(expression_expand("$99 > 0", arguments));
}

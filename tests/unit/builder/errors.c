#include "builder/build/errors.h"

#include <criterion/criterion.h>

#define ENTRY(level, file, line, message)                                                      \
    "<dict>\n<key>level</key>\n<string>" level "</string>\n<key>filename</key>\n<string>" file \
    "</string>\n<key>line</key>\n<integer>" #line "</integer>\n<key>column</key>\n"            \
    "<integer>1</integer>\n<key>message</key>\n<string>" message "</string>\n</dict>\n"

static void expect(const char *diagnostics, const char *output, const char *expected)
{
    g_autoptr(Json) rows = errors_in_source("big.cc", diagnostics, output);
    g_autofree char *text = g_strdelimit(json_print(rows), "\"", '\'');
    cr_expect_str_eq(text, expected);
}

Test(errors, a_compiler_error_is_put_at_the_call_that_caused_it)
{
    expect(ENTRY("error", "/work/fuzz/big.cc", 3, "no &lt;x&gt;")
               ENTRY("note", "/work/fuzz/big.cc", 1, "declared here")
                   ENTRY("error", "/work/src/a.h", 9, "bad")
                       ENTRY("note", "/work/fuzz/big.cc", 2, "f requested here")
                           ENTRY("note", "/work/fuzz/big.cc", 8, "g requested here")
                               ENTRY("fatal error", "/work/src/a.h", 10, "elsewhere"),
           "", "[{'line':3,'message':'no <x>'},{'line':8,'message':'bad'}]");
}

Test(errors, a_link_error_has_its_lines_or_only_its_symbol)
{
    expect("",
           "ld.lld: error: undefined symbol: f(int)\n"
           ">>> referenced by big.cc:12 (/work/fuzz/big.cc:12)\n"
           ">>>               /tmp/big.o:(call)\n\n"
           "ld.lld: error: undefined symbol: g\n>>> referenced by not_big.cc:5\n"
           "/work/fuzz/big.cc:20:(.text+0x1): undefined reference to `h'\n",
           "[{'line':12,'message':'undefined symbol: f(int)','symbol':'f(int)'},"
           "{'line':0,'message':'undefined symbol: g','symbol':'g'},"
           "{'line':20,'message':'undefined symbol: h','symbol':'h'}]");
}

Test(errors, a_link_error_in_an_inline_function_names_that_too)
{
    expect("",
           "ld.lld: error: undefined symbol: Box::fold()\n"
           ">>> referenced by box.h:5 (/work/src/box.h:5)\n"
           ">>>               /tmp/big.o:(Box::pack(int))\n",
           "[{'line':0,'message':'undefined symbol: Box::fold()','symbol':'Box::pack(int)'},"
           "{'line':0,'message':'undefined symbol: Box::fold()','symbol':'Box::fold()'}]");
}

Test(errors, an_instance_that_leads_to_no_call_is_known_by_its_type)
{
    const char *output = "box.h:9:1: note: in instantiation of function template specialization "
                         "'ns::Box::get<int, ns::Box &>' requested here\n";
    g_autoptr(Json) rows = errors_in_source("fuzz.cc", "", output);
    cr_assert_eq(json_length(rows), 1);
    cr_assert_str_eq(json_get_text(json_first(rows), "symbol"), "<int");
}

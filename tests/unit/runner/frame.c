#include "crash/frame.h"

#include <criterion/criterion.h>

Test(frame, names_the_function_the_place_and_the_owner)
{
    static const struct {
        const char *text, *function, *file;
        int line;
        Owner owner;
    } cases[] = {
        {"in parse /work/src/lib/a.c:12:5", "parse", "lib/a.c", 12, OWNER_LIBRARY},
        {"in parse /work/src/a.c:12", "parse", "a.c", 12, OWNER_LIBRARY},
        {"in parse /work/src/a.c", "parse", "a.c", 0, OWNER_LIBRARY},
        {"in parse /work/src/my côde/a b.c:3:1", "parse", "my côde/a b.c", 3, OWNER_LIBRARY},
        {"in get /work/fuzz/../src/a.h:4:45", "get", "a.h", 4, OWNER_LIBRARY},
        {"in run /work/fuzz/one.c:9:1", "run", "../fuzz/one.c", 9, OWNER_HARNESS},
        {"in run /work/src/test/own.c:9:1", "run", "test/own.c", 9, OWNER_HARNESS},
        {"in f /work/src/../../etc/passwd:1", "f", "/work/src/../../etc/passwd", 1, OWNER_SYSTEM},
        {"in abort stdlib/abort.c:79:7", "abort", "stdlib/abort.c", 79, OWNER_SYSTEM},
        {"in free (/work/fuzz/out/one+0x107216) (BuildId: 5f7b)", "free", "", 0, OWNER_SYSTEM},
        {" (/lib/libc.so.6+0x3c04f) (BuildId: f87f)", "", "", 0, OWNER_SYSTEM},
        {" (<unknown module>)", "", "", 0, OWNER_SYSTEM},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat("    #12 0x55d0af ", cases[i].text, NULL);
        g_autoptr(Frame) frame = frame_parse(line, "../src/test/own.c");
        cr_assert_not_null(frame, "%s", line);
        cr_expect_str_eq(frame->function, cases[i].function, "%s", line);
        cr_expect_str_eq(frame->file, cases[i].file, "%s", line);
        cr_expect_eq(frame->line, cases[i].line, "%s", line);
        cr_expect_eq(frame->owner, cases[i].owner, "%s", line);
    }
}

Test(frame, reduces_a_cpp_symbol_to_its_name)
{
    static const char *const cases[][2] = {
        {"a::B::c(char const*, unsigned long) const", "a::B::c"},
        {"void a::B<int, std::pair<int, int>>::c<char const*>(char const*)", "a::B::c"},
        {"a::(anonymous namespace)::skip(int)", "a::skip"},
        {"a::B<void (*)(int)>::operator()(int)", "a::B::operator()"},
        {"a::operator<<(a::B&, int)", "a::operator<<"},
        {"a::B::operator bool() const", "a::B::operator bool"},
        {"a::B::text[abi:cxx11](int) const", "a::B::text"},
        {"a::B::~B()", "a::B::~B"},
        {"operator_table", "operator_table"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strdup_printf("#0 0x1 in %s /work/src/a.cc:1:1", cases[i][0]);
        g_autoptr(Frame) frame = frame_parse(line, "");
        cr_expect_str_eq(frame->function, cases[i][1]);
    }
}

Test(frame, refuses_other_lines)
{
    static const char *const lines[] = {"", "#", "#2\tINITED cov: 2", "  #x 0x1 in f", "0x1 in f"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cr_expect_null(frame_parse(lines[i], ""), "%s", lines[i]);
}

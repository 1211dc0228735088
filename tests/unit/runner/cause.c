/* Real reports, with the library's frames moved to the marks in a source of the test's own. */
#include "base/text.h"
#include "crash/excerpt.h"
#include "crash/identity.h"
#include "runner/triage/lines.h"
#include "samples.h"

#include <string.h>

#define WRITE "heap-write"
#define READ "global-read"

/* A mark is "@" and a letter, just before the column of a frame. */
static char *unmarked(const char *file G_GNUC_UNUSED, const void *source)
{
    g_autoptr(GRegex) mark = g_regex_new("@.", 0, 0, NULL);
    return g_regex_replace_literal(mark, source, -1, 0, "", 0, NULL);
}

/* `places` reads "copy@a name@b", innermost first. `callee` is the system's function, or NULL. */
static void restack(GPtrArray *stack, const char *source, const char *callee, const char *places)
{
    g_ptr_array_set_size(stack, 0);
    g_autofree char *inner = g_strdup_printf("#0 0x1 in %s (/fuzz_box+0x1)", callee ? callee : "");
    if (callee)
        g_ptr_array_add(stack, frame_parse(inner, SAMPLE_HARNESS));
    g_auto(GStrv) words = g_strsplit(places, " ", 0);
    for (char **word = words; *word; word++) {
        const char *mark = strchr(*word, '@');
        cr_assert_not_null(strstr(source, mark), "no %s in %s", mark, source);
        g_autofree char *head = g_strndup(source, (size_t)(strstr(source, mark) - source));
        g_autofree char *before = unmarked(NULL, head);
        g_auto(GStrv) lines = g_strsplit(before, "\n", 0);
        guint line = g_strv_length(lines);
        g_autofree char *text =
            g_strdup_printf("#1 0x1 in %.*s /work/src/box.c:%u:%zu", (int)(mark - *word), *word,
                            line, strlen(lines[line - 1]) + 1);
        g_ptr_array_add(stack, frame_parse(text, SAMPLE_HARNESS));
    }
}

/* After `places` may come "/free" or "/realloc", and where that was called. */
static Report *crash(const char *sample, const char *source, const char *places)
{
    Report *report = sample_report(sample);
    g_auto(GStrv) stacks = g_strsplit(places, "/", 2);
    restack(report->stack, source, NULL, stacks[0]);
    if (stacks[1]) {
        g_auto(GStrv) release = g_strsplit(stacks[1], " ", 2);
        restack(report->freed, source, release[0], release[1]);
    }
    excerpt_attach(report, unmarked, source);
    return report;
}

static bool are_one(const Report *one, const Report *other)
{
    g_auto(GStrv) prints = identity_fingerprints(one);
    g_auto(GStrv) other_prints = identity_fingerprints(other);
    g_autofree char *id = identity_finding(one);
    g_autofree char *other_id = identity_finding(other);
    bool shares = g_str_equal(id, other_id);
    for (char **print = prints; *print; print++)
        shares |= g_strv_contains((const char *const *)other_prints, *print);
    return shares;
}

#define CALLERS \
    "\nvoid one(T *t)\n{\n    @bf(t->a, t->b);\n}\nvoid two(T *t)\n{\n    @cf(t->c, t->d);\n}\n"

Test(cause, the_callers_of_a_function_that_does_as_it_is_told_are_each_at_fault)
{
    static const struct {
        const char *sample, *helper;
        bool is_callers;
    } cases[] = {
        {WRITE, "void f(void *d, const void *s, size_t n) { @amemcpy(d, s, n); }", true},
        {WRITE,
         "void *f(char *d, char *s, int n)\n{\n if (n > 0) // }\n  return @amemmove(d,\n"
         "   (void *)s, (size_t)n * sizeof *s);\n return d; }",
         true},
        {WRITE, "void f(char *d, char *s, int n) { for (int i = 0; i < n; i++) d[i] @a= s[i]; }",
         true},
        {WRITE,
         "void f(void *t, void *u, int n) { char *d = t, *s = (char *)u;\n"
         "while (n--) { *d++ @a= *s++; } }",
         true},
        {READ, "int f(const uint8_t *p) { return (uint32_t)@ap[0] << 8 | p[1]; }", true},
        {READ,
         "void f(B *b, char *s, int size) { if (b->size + size > b->room) grow(b);\n"
         "@amemcpy(b->data + b->size, s, size); b->size += size; }",
         true},
        {"leak", "void *f(size_t n) { char *p = @amalloc(n + 1); if (!p) abort(); return p; }",
         true},
        {"double-free", "void f(Node *n) { free(n->name); @afree(n); }", true},

        {WRITE, "void f(B *b, char *s, int n) { @amemcpy(b->data + b->size, s, n); }", false},
        {WRITE, "void f(char *s, int n) { char *d = malloc(8); @amemcpy(d, s, n); }", false},
        {WRITE, "void f(char *d, int room, char *s, int n) { @amemcpy(d, s, n); }", false},
        {WRITE, "void f(char *d, char *s, int n) { @amemcpy(d, s, n + 1); }", false},
        {WRITE, "void f(char *d, char *s, int n) { n *= 2; @amemcpy(d, s, n); }", false},
        {WRITE, "void f(char *d, char *s, int n) { if (n < 64) @amemcpy(d, s, n); }", false},
        {WRITE, "void f(char *d, int n) { for (int i = 0; i <= n; i++) d[i] @a= 0; }", false},
        {READ, "int f(char *p, int n) { return @ap[n]; }", false},
        {READ, "int f(char *p, int n) { if (!n) return 0; return @ap[3]; }", false},
        {"leak", "Node *f(int kind) { Node *n = @amalloc(sizeof *n); return n; }", false},
        {"leak", "void f(Node *n, char *s) { n->name = @astrdup(s); }", false},
        {"leak", "char *f(char *s) { char *t = @astrdup(s); if (*s) return 0; return t; }", false},
        {"signed-overflow", "int f(int a, int b) { return a @a+ b; }", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strconcat(cases[i].helper, CALLERS, NULL);
        g_autoptr(Report) one = crash(cases[i].sample, source, "f@a one@b");
        g_autoptr(Report) two = crash(cases[i].sample, source, "f@a two@c");
        cr_expect_not_null(((const Frame *)one->stack->pdata[0])->body, "%s", cases[i].helper);
        cr_expect_eq(are_one(one, two), !cases[i].is_callers, "%s", cases[i].helper);
        cr_expect_str_eq(identity_frame(one)->function, cases[i].is_callers ? "one" : "f", "%s",
                         cases[i].helper);
    }
}

Test(cause, two_statements_of_a_function_are_two_faults_unless_one_check_would_guard_both)
{
    static const struct {
        const char *sample, *statements;
        bool is_one;
    } cases[] = {
        {READ, "if (k == 1)\n return @ap[n];\nif (k == 2)\n return @bp[n + 1];", false},
        {READ, "switch (k) {\ncase '{': x = @ap[4]; break;\ncase '}': x = @bp[4];\n}", false},
        {READ, "x = @at[k];\ny = @bu[k];", false},
        {READ, "x = @ap[p[0]];\ny = @bp[p[1]];", false},
        {READ, "x = @ap[k];\nk = n;\ny = @bp[k];", false},
        {WRITE, "if (k) {\n@amemcpy(d, p, n);\n}\nif (k) {\n@bmemcpy(d, p, n);\n}", false},
        {WRITE, "*d++ @a= 1;\nif (d >= end)\n return 0;\n*d++ @b= 2;", false},
        {"signed-overflow", "x = k @a+ n;\ny = k @b* n;", false},
        {"leak", "x = @amalloc(1);\ny = @bmalloc(2);", false},
        {"null-load", "e = find(1);\nx = e->@aa;\ne = find(2);\ny = e->@bb;", false},

        {READ, "h->a = @ap[0];\nh->b = (int)@bp[1] << 8;", true},
        {READ, "x = @aget16(p);\n/* if */\ny = @bget32(p + OFFSET);", true},
        {READ, "x = h->@aa;\ny = h->@bb;", true},
        {WRITE, "@amemcpy(d, p, n);\nd[n] @b= 0;", true},
        {WRITE,
         "while (*p) {\nif (*p == '\"')\n d[k++] @a= '\\\\';\nd[k++] = *p++;\n}\nd[k] @b= 0;",
         true},
        {"null-load", "e = find(1);\nif (k)\n x = e->@aa;\nelse\n y = e->@bb;", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source =
            g_strdup_printf("int f(char *p, int n, int k)\n{\n%s\n}\n", cases[i].statements);
        g_autoptr(Report) one = crash(cases[i].sample, source, "f@a");
        g_autoptr(Report) two = crash(cases[i].sample, source, "f@b");
        g_autofree char *id = identity_finding(one);
        g_autofree char *other_id = identity_finding(two);
        g_autofree char *signature = identity_signature(one);
        g_autofree char *other_signature = identity_signature(two);
        cr_expect_eq(are_one(one, two), cases[i].is_one, "%s", cases[i].statements);
        cr_expect_eq(g_str_equal(id, other_id), cases[i].is_one, "%s", cases[i].statements);
        cr_expect_str_neq(signature, other_signature);
    }
}

#define LIFETIMES                                                                 \
    "void drop(void *p) { @afree(p); }\n"                                         \
    "void reset(T *t) { @bdrop(t->text); }\n"                                     \
    "void trim(T *t) { @cdrop(t->tail); }\n"                                      \
    "int first(T *t) { return @dt->text[0]; }\n"                                  \
    "int last(T *t) { return @et->text[t->size]; }\n"                             \
    "void push(T *t) { t->text = @frealloc(t->text, ++t->size); }\n"              \
    "int left(T *t) { char *p = t->text; @gpush(t); @hreset(t); return @i*p; }\n" \
    "int right(T *t) { char *p = t->text; @jpush(t); @kreset(t); return @l*p; }\n"

Test(cause, memory_that_is_freed_too_early_is_one_fault_wherever_it_is_used)
{
    static const struct {
        const char *one, *other;
        bool is_one;
    } cases[] = {
        {"first@d/free drop@a reset@b left@h", "last@e/free drop@a reset@b right@k", true},
        {"first@d/free drop@a reset@b", "last@e/free drop@a trim@c", false},
        {"left@i/realloc push@f left@g", "right@l/realloc push@f right@j", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) one = crash("use-after-free", LIFETIMES, cases[i].one);
        g_autoptr(Report) other = crash("use-after-free", LIFETIMES, cases[i].other);
        cr_expect_eq(are_one(one, other), cases[i].is_one, "%s", cases[i].other);
    }
}

/* That of the sample, which goes by the function alone. */
#define STORED_ID "heap-buffer-overflow-3ac0d12e"
#define OPENING "void copy_name(char *s, int n)\n{\n    char spare[8], *d = malloc(2);\n"
#define FAULT "    if (n)\n        @amemcpy(d, s, n);\n"

Test(cause, an_id_outlasts_other_edits_and_is_the_functions_where_that_has_one_suspect)
{
    g_autoptr(Report) alone = crash(
        WRITE, "void copy_name(char *s, int n)\n{\n    char d[8];\n" FAULT "}\n", "copy_name@a");
    g_autoptr(Report) joined = crash(WRITE, OPENING FAULT "    d[9] = 0;\n}\n", "copy_name@a");
    g_autoptr(Report) edited =
        crash(WRITE,
              "#define OPEN { \\\r\n {\r\n/* copy_name(s) { */\n" OPENING
              "    if (!s)\n        memcpy(d, s, n);\n"
              "    if (n) { /* moved */\n        @amemcpy(d,\n               s, n);\n    }\n}\n",
              "copy_name@a");
    g_autofree char *id = identity_finding(alone);
    g_autofree char *joined_id = identity_finding(joined);
    g_autofree char *edited_id = identity_finding(edited);
    g_auto(GStrv) aliases = identity_aliases(joined);
    cr_expect_str_eq(id, STORED_ID);
    cr_expect_str_eq(aliases[0], STORED_ID);
    cr_expect_str_eq(joined_id, "heap-buffer-overflow-742f5899");
    cr_expect_str_eq(edited_id, joined_id);
    cr_expect(are_one(alone, joined));
}

Test(cause, a_source_that_is_cut_anywhere_is_read_safely)
{
    const char *source = OPENING "#if A /* '\n */\n case 'x': s[0] @a= \"\\\"\"[1'0]; // \\\n}\n}}";
    for (size_t size = (size_t)(strstr(source, "@a") - source) + 2; size <= strlen(source);
         size++) {
        g_autofree char *cut = g_strndup(source, size);
        g_autoptr(Report) report = crash(WRITE, cut, "copy_name@a");
        g_autofree char *id = identity_finding(report);
        cr_expect(g_str_has_prefix(id, "heap-buffer-overflow-"));
    }
}

Test(cause, a_frame_with_no_line_takes_it_from_the_same_crash_only)
{
    g_autoptr(Report) report = sample_report("double-free");
    g_autoptr(Report) other =
        sample_edited("double-free", "box_parse /work/src/box.c\n", "box_load /work/src/box.c:7\n");
    g_autoptr(Report) exact = sample_edited(
        "double-free", "box_parse /work/src/box.c\n",
        "box_free /work/src/box.c:19:29\n    #2 0x1 in box_parse /work/src/box.c:29:58\n");
    cr_expect_not(lines_take(report, other));
    cr_expect(lines_are_missing(report));
    cr_expect(lines_take(report, exact));
    cr_expect_not(lines_are_missing(report));
    cr_expect_eq(stack_innermost(report->stack, OWNER_LIBRARY)->line, 29);
}

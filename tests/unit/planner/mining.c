#include "base/text.h"
#include "planner/synthesize/dictionary.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <string.h>

static Folder *root;
static Api *api;

static void make_library(void)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    root = folder_open(path, NULL);
    api = api_new();
    ApiFunction *function = api_add_function(api);
    function->name = "tally_read";
    api_add_parameter(api, function)->role = ROLE_STRING;
    api_add_routine(api)->file = "src/tally.c";
}

static void remove_library(void)
{
    g_autoptr(Folder) parent = folder_open(g_get_tmp_dir(), NULL);
    g_autofree char *name = g_path_get_basename(folder_path(root));
    cr_assert(tree_remove(parent, name, NULL));
    folder_close(root);
    api_free(api);
}

TestSuite(mining, .init = make_library, .fini = remove_library);

static void put(const char *path, const char *text)
{
    cr_assert(folder_write_text(root, path, text, NULL));
}

static GPtrArray *mine(bool with_fuzzing)
{
    g_autoptr(Samples) samples = samples_list(root, with_fuzzing, NULL);
    return samples_mine(samples, api);
}

static char *dictionary(void)
{
    g_autoptr(Samples) samples = samples_list(root, false, NULL);
    return dictionary_write(samples, api);
}

static int position(GPtrArray *texts, const char *text)
{
    g_autoptr(GBytes) wanted = g_bytes_new_static(text, strlen(text));
    guint found = 0;
    return g_ptr_array_find_with_equal_func(texts, wanted, g_bytes_equal, &found) ? (int)found : -1;
}

Test(mining, takes_documents_from_literals_but_no_messages)
{
    put("tests/read.cc", "#include \"a<b>.h\"\n"
                         "// \"<in a=comment>\"\n"
                         "tally_read(WIDE(\"[a]\\n\" /* joined */ \"b=\\x31\\062\\u00e9\"));\n"
                         "char quote = '\"'; auto raw = R\"x({\"k\": \")\"})x\";\n"
                         "check(ok, \"the value was not read\"); printf(\"<%d>|\", 1'000);\n"
                         "unpack(\"1f 8b 8 2\"); load(\"data/first.tally\");\n");
    g_autoptr(GPtrArray) documents = mine(false);
    cr_assert_eq(position(documents, "[a]\nb=12\xC3\xA9"), 0);
    cr_assert_gt(position(documents, "{\"k\": \")\"}"), 0);
    cr_assert_gt(position(documents, "\x1F\x8B\x08\x02"), 0);
    cr_assert_eq(documents->len, 3);
}

Test(mining, takes_examples_from_texts_and_scripts)
{
    put("README.md", "```sh\nmake && ./x\n```\n```tally\na = [1]\n```\n"
                     "```c\ntally_read(\"<b/>\");\n```\n```\nnever closed {}\n");
    put("spec/expected.txt", "````` example\n```\n* x\n.\n<li>x</li>\n`````\n");
    put("test/lists.t", "# it's a comment\ntry '+ one;\n+ two;'\n");
    g_autoptr(GPtrArray) documents = mine(false);
    for (const char *const *text = STRINGS("a = [1]\n", "<b/>", "```\n* x\n", "+ one;\n+ two;");
         *text; text++)
        cr_assert_geq(position(documents, *text), 0, "%s", *text);
    cr_assert_eq(position(documents, "make && ./x\n"), -1);
}

Test(mining, takes_one_of_files_that_are_alike_and_the_start_of_a_large_one)
{
    for (int i = 0; i < 100; i++) {
        g_autofree char *path = g_strdup_printf("tests/%d.tally", i);
        g_autofree char *text = g_strdup_printf("count = %d\n", i);
        put(path, i == 57 ? "[list]\n" : text);
    }
    g_autofree char *large = g_strnfill(1 << 20, '\1');
    put("tests/large.tally", large);
    g_autoptr(GPtrArray) documents = mine(false);
    cr_assert_eq(documents->len, 3);
    cr_assert_geq(position(documents, "[list]\n"), 0);
    large[16 << 10] = '\0';
    cr_assert_geq(position(documents, large), 0);
}

Test(mining, does_without_a_long_text_once_it_has_many_short_ones)
{
    g_autofree char *text = g_strnfill(2000, 'a');
    for (int i = 0; i < 100; i++)
        text[i] = (char)('!' + i * i % 89);
    put("tests/long.tally", text);
    g_autoptr(GPtrArray) alone = mine(false);
    cr_assert_eq(position(alone, text), 0);

    for (int sign = '!'; sign <= '~'; sign++) {
        g_autofree char *path = g_strdup_printf("tests/%d.tally", sign);
        put(path, (char[]){(char)sign, '\n', '\0'});
    }
    g_autoptr(GPtrArray) among_many = mine(false);
    cr_assert_eq(position(among_many, text), -1);
}

Test(mining, reads_what_belongs_to_fuzzing_only_if_allowed)
{
    put("tests/one.tally", "a = 1\n");
    put("tests/fuzz/two.tally", "[b]\n");
    put("tests/read_fuzzer.c", "tally_read(\"<c/>\");");
    put("third_party/other/tests/three.tally", "{d}\n");
    g_autoptr(GPtrArray) without = mine(false);
    g_autoptr(GPtrArray) with = mine(true);
    cr_assert(without->len == 1 && with->len == 2);
    cr_assert(position(with, "a = 1\n") == 0 && position(with, "[b]\n") == 1);
}

Test(mining, finds_keys_and_queries)
{
    put("examples/find.c", "get(t, \"rare\"); get(t, \"port\"); set(t, \"port\", \"x\");\n"
                           "query(t, \"/a/b[1]\"); query(t, \"/c/d[2]\"); puts(\"done\");\n"
                           "get(t, \"a\\0b\");");
    g_autoptr(Samples) samples = samples_list(root, false, NULL);
    g_autoptr(GPtrArray) phrases = samples_phrases(samples, api);
    cr_assert_eq(phrases->len, 3);
    cr_assert(position(phrases, "port") == 0 && position(phrases, "/a/b[1]") == 1);
}

Test(mining, survives_sources_that_end_anywhere)
{
    const char *source =
        "#define A 'a'\n%%\n[Aa]\\x{b} f(u8R\"x(a)x\", L'\\'', \"\\u12\\\r\n\" /* */"
        "{0x1, A}) == 0x1234\n```c\n'\n.\n```";
    for (size_t length = 1; length <= strlen(source); length++) {
        g_autofree char *start = g_strndup(source, length);
        for (const char *const *path = STRINGS("test.c", "test.sh", "README", "src/a.c", "a.l");
             *path; path++)
            put(*path, start);
        g_ptr_array_unref(mine(false));
        g_free(dictionary());
    }
}

Test(mining, puts_only_words_in_the_dictionary)
{
    for (const char *const *literal = STRINGS("x", "out of memory", "%d items", "src/tally.c:12");
         *literal; literal++)
        g_ptr_array_add(api->literals, (char *)*literal);
    cr_assert_null(dictionary());

    g_ptr_array_add(api->literals, "\\211TLY\\r\\n\\000\\\\");
    g_autofree char *text = dictionary();
    cr_assert(g_str_has_suffix(text, "\n\"\\x89TLY\\x0D\\x0A\\x00\\x5C\"\n"), "%s", text);
}

Test(mining, finds_words_that_are_no_string_literals)
{
    put("src/letters.h", "#define CHAR_O 0x4F\n#define LETTER_K 'K'\n");
    put("src/tally.c", "char a[] = {'S', 'U', 'M', 0}, b[] = {CHAR_O, LETTER_K, '\\0'};\n"
                       "char file_magic[] = {137, 84}, squares[] = {1, 4, 9};\n"
                       "if (p[0] == 'i' && p[1] == 'f' || p[0] != 'd' || p[1] != 'o') f();\n"
                       "if (c == 'x' || c == 'y' || (c >= 'a' && c <= 'z')) f();\n"
                       "if (word == 0x41424344 && (word & 0x1234) != 0xFFFF) f();\n");
    put("src/scan.l",
        "%{\nchar *c = \"code\";\n%}\nyes [Yy][Ee][Ss]\n%%\n"
        "<STATE>begin{space}[a-z\"]+ return 1;\n\"=>\" return 2;\n%%\nf(\"code\");\n");
    put("src/names.gperf", "%%\nred, 1\n");
    g_autofree char *text = dictionary();
    g_autoptr(GRegex) framing = g_regex_new("(?m)^#.*\\n|\"", 0, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(framing, text, -1, 0, "", 0, NULL);
    cr_assert_str_eq(words, "red\nyes\nbegin\n=>\nSUM\nOK\n\\x89T\nif\ndo\nABCD\nDCBA\n");
}

static int count_starting_with(GPtrArray *documents, const char *start, size_t size)
{
    int count = 0;
    for (guint i = 0; i < documents->len; i++)
        count += g_bytes_get_size(documents->pdata[i]) > size &&
                 memcmp(g_bytes_get_data(documents->pdata[i], NULL), start, size) == 0;
    return count;
}

Test(mining, makes_headers_from_signatures_only_for_want_of_samples)
{
    put("src/tally.c", "int tally_read(const char *p)\n{\n"
                       "    if (memcmp(p, \"TLY\", 3)) { puts(\"no signature\"); return 0; }\n"
                       "    return memcmp(\"v2\", p + 3, 2);\n}\n"
                       "int is_end(const char *p)\n{\n    return memcmp(p, \"END\", 3);\n}\n");
    g_autoptr(GPtrArray) documents = mine(false);
    cr_assert_eq(count_starting_with(documents, "TLYv2\x08\x00", 7), 2);
    cr_assert_eq(count_starting_with(documents, "TLYv2\x00\x08", 7), 1);
    cr_assert_eq(count_starting_with(documents, "TLYv2END", 8), 0);
    cr_assert_gt(count_starting_with(documents, "END", 3), 0);

    put("tests/first.tally", "TLYv2 1 2 3");
    g_autoptr(GPtrArray) with_sample = mine(false);
    cr_assert_eq(with_sample->len, 1);
}

Test(mining, joins_a_compared_prefix_with_the_tags_of_records)
{
    put("src/tally.c",
        "#define TAG_FRAME 0xD8\nstatic const int START_INDEX = 0xB3, LIMIT = 0x55;\n"
        "int is_record(char *p) { return p[0] == 0x00 && p[1] == 0x01; }\n");
    g_autofree char *words = dictionary();
    cr_assert(strstr(words, "\"\\x00\\x01\\xD8\"\n\"\\x00\\x01\\xB3\"\n"), "%s", words);
    cr_assert_null(strstr(words, "\\x01U"));
    g_autoptr(GPtrArray) documents = mine(false);
    cr_assert_gt(count_starting_with(documents, "\x00\x01\xB3", 3), 0);
}

static void put_bytes(const char *path, const char *bytes, size_t size)
{
    cr_assert(folder_write(root, path, bytes, size, 0644, NULL));
}

Test(mining, takes_a_large_file_whole_unless_there_are_many_small_ones)
{
    g_autofree char *large = g_strnfill(100000, '\1');
    put("tests/large.tally", large);
    g_autoptr(GPtrArray) alone = mine(false);
    cr_assert_eq(position(alone, large), 0);

    for (char first = 2; first < 20; first++) {
        g_autofree char *path = g_strdup_printf("tests/%d.tally", first);
        put(path, (char[]){first, '\2', '\2', '\0'});
    }
    g_autoptr(GPtrArray) among_many = mine(false);
    cr_assert_eq(position(among_many, large), -1);
}

Test(mining, decodes_samples)
{
    static const char packed[] = "\x1F\x8B\x08\0\0\0\0\0\0\x03\x01\x04\0\xFB\xFF\5\5GZ"
                                 "\xED\x8C\xD7\x24\x04\0\0\0";
    put("tests/a.tally.uu", "Notes\r\nbegin 644 a.tally\r\n%`0%554(`\r\n`\r\nend\r\n");
    put("tests/b.tally.uu", "begin-base64 644 b.tally\nAgJVNg==\n====\n");
    put("tests/c.B64", "\xEF\xBB\xBF"
                       "AwNC\r\nNjQ=\r\n");
    put("tests/d.hex", "04 04\n48 45 58\n");
    put_bytes("tests/e.tally.gz", packed, sizeof packed - 1);
    g_autoptr(GPtrArray) documents = mine(false);
    for (const char *const *text = STRINGS("\1\1UUB", "\2\2U6", "\3\3B64", "\4\4HEX", "\5\5GZ");
         *text; text++)
        cr_assert_geq(position(documents, *text), 0, "%s", *text + 2);
    cr_assert_eq(documents->len, 6, "only the packed file is taken as it is too");
}

Test(mining, takes_samples_that_are_kept_with_tools)
{
    put("contrib/viewer/one.tally", "a = 1\n");
    put("tools/two.dat", "\1\2two");
    put("tools/usage.txt", "[usage]\n");
    put("vendor/other/three.tally", "<three/>");
    g_autoptr(GPtrArray) documents = mine(false);
    cr_assert_geq(position(documents, "a = 1\n"), 0);
    cr_assert_geq(position(documents, "\1\2two"), 0);
    cr_assert_eq(documents->len, 2);
}

Test(mining, writes_documents_of_keys_in_the_syntax_that_the_source_names)
{
    static const char parser[] =
        "static const Row rows[] = {{\"items\", read_items}, {\"title\", NULL}, {\"id\", NULL}};\n"
        "static void read_items(void)\n{\n"
        "    while (next()) do { if (same(key, \"size\")) switch (n) { case 512: f(); } }\n"
        "    while (more());\n}\n"
        "int tally_read(const char *p)\n{\n    return search(rows, p, %s);\n}\n";
    static const char *const cases[][2] = {{"'{', '}', ':', '\"'", "{\"items\":[{}]}"},
                                           {"'<', '>', '/'", "<items></items>"},
                                           {"'=', '\\n'", "[items]\nsize=0\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strdup_printf(parser, cases[i][0]);
        put("src/tally.c", source);
        g_autoptr(GPtrArray) documents = mine(false);
        cr_assert_eq(position(documents, cases[i][1]), 0, "%s", cases[i][1]);
        cr_assert_eq(documents->len, 3);
    }
    g_ptr_array_add(api->literals, "items");
    g_autofree char *text = dictionary();
    cr_assert(g_str_has_suffix(text, "#> : items title id\n#> items: size\n#> size: 512\n"), "%s",
              text);
}

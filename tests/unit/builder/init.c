/* The decisions of the init node. tests/e2e/test_sources.py has it fetch. */
#include "base/text.h"
#include "builder/init/alternatives.h"
#include "builder/init/complaint.h"
#include "builder/init/language.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <unistd.h>

Test(init, the_language_is_the_librarys_and_not_its_tests)
{
    const struct {
        const char *language;
        const char *const *files; /* names and texts */
    } cases[] = {
        {"c", STRINGS("a.c", "", "tests/t.cpp", "long text", "a_test.cc", "long text")},
        {"c", STRINGS("A.H", "int f(void);", "test/t.cpp", "", "gen.py", "long text")},
        {"c", STRINGS("a.h", "#ifdef __cplusplus\nextern \"C\" {\n}\ntemplate <class T> T f();")},
        {"c", STRINGS("examples/a.c", "")},
        {"c++", STRINGS("a.cpp", "long text", "hash.c", "")},
        {"c++", STRINGS("a.h", "#pragma once\r\nnamespace a {}", "examples/e.c", "")},
        {"none", STRINGS("a.go", "", ".git/a.c", "")},
    };
    g_autofree char *path = g_dir_make_tmp("language-XXXXXX", NULL);
    g_autoptr(Folder) top = folder_open(path, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Folder) root = folder_make(top, "root", NULL);
        for (const char *const *file = cases[i].files; *file; file += 2)
            cr_assert(folder_write_text(root, file[0], file[1], NULL));
        const char *language = language_detect(root, "root", NULL);
        cr_expect_str_eq(language ? language : "none", cases[i].language, "case %zu", i);
        cr_assert(tree_remove(top, "root", NULL));
    }
    rmdir(path);
}

Test(init, alternatives_are_https_and_then_the_mirrors)
{
    static const char *const cases[][3] = {
        {"https://h.test/a/b", "https://m.test", ""},
        {"ssh://git@h.test:2222/a/b", "https://m.test", "https://h.test/a/b"},
        {"git@GitHub.com:a/b", " https://m.test/{url}, ",
         "https://github.com/a/b https://m.test/https://github.com/a/b"},
        {"https://github.com/a/b", "https://m.test/",
         "https://m.test/a/b https://m.test/https://github.com/a/b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Origin) origin = origin_parse(cases[i][0], NULL);
        g_auto(GStrv) urls = alternatives_for(origin, cases[i][1]);
        g_autofree char *joined = g_strjoinv(" ", urls);
        cr_expect_str_eq(joined, cases[i][2]);
    }
}

Test(init, gits_complaints_are_told_apart)
{
    static const struct {
        const char *output;
        Complaint complaint;
    } cases[] = {
        {"Host key verification failed.\r\nfatal: Could not read from remote repository.",
         COMPLAINT_SSH},
        {"fatal: unable to access 'https://h.test/': server certificate verification failed.",
         COMPLAINT_CERTIFICATE},
        {"fatal: unable to access 'https://h.test/certificates/': Could not resolve host: h.test",
         COMPLAINT_UNREACHABLE},
        {"fatal: unable to connect to h.test:\nh.test[0: 192.0.2.1]: errno=Connection refused",
         COMPLAINT_UNREACHABLE},
        {"fatal: write error: No space left on device", COMPLAINT_DISK_FULL},
        {"remote: fatal: No space left on device", COMPLAINT_OTHER},
        {"", COMPLAINT_OTHER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(complaint_classify(cases[i].output), cases[i].complaint, "case %zu", i);
}

Test(init, only_a_redirect_to_a_repository_is_one)
{
    g_autofree char *moved =
        complaint_redirect("<= Recv header: location: /c%20d/info/refs?service=git-upload-pack\n",
                           "https://h.test/b/");
    cr_expect_str_eq(moved, "https://h.test/c%20d");
    cr_expect_null(complaint_redirect("<= Recv header: Location: /login\n", "https://h.test/b"));
    cr_expect_null(complaint_redirect("", "https://h.test/b"));
}

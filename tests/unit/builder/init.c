/* The decisions of the init node. */
#include "base/text.h"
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

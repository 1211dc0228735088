/* The decisions of fetching. tests/e2e/test_sources.py has it fetch. */
#include "base/text.h"
#include "checkout/alternatives.h"
#include "checkout/complaint.h"

#include <criterion/criterion.h>

Test(fetch, alternatives_are_https_and_then_the_mirrors)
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

Test(fetch, gits_complaints_are_told_apart)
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

Test(fetch, only_a_redirect_to_a_repository_is_one)
{
    g_autofree char *moved =
        complaint_redirect("<= Recv header: location: /c%20d/info/refs?service=git-upload-pack\n",
                           "https://h.test/b/");
    cr_expect_str_eq(moved, "https://h.test/c%20d");
    cr_expect_null(complaint_redirect("<= Recv header: Location: /login\n", "https://h.test/b"));
    cr_expect_null(complaint_redirect("", "https://h.test/b"));
}

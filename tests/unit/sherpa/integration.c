#include "sherpa/export/integration.h"

#include "base/text.h"

#include <criterion/criterion.h>

Test(integration, a_name_suits_a_folder_a_script_and_oss_fuzz)
{
    for (const char *const *pair = STRINGS("cJSON", "cjson", "a.b $(c)", "a-b---c-", "--rm", "rm",
                                           "..", "library", "Fuzz", "library");
         *pair; pair += 2) {
        g_autofree char *name = integration_name(pair[0]);
        cr_expect_str_eq(name, pair[1]);
    }
}

Test(integration, only_a_plain_public_url_is_cloned)
{
    cr_expect(integration_is_repository("https://example.org:8443/~a/b%20c.git"));
    for (const char *const *url =
             STRINGS("/home/a/lib", "file:///a", "git@example.org:a.git", "https://u:p@example.org",
                     "https://example.org/a\nRUN b", "https://example.org/$A", "");
         *url; url++)
        cr_expect_not(integration_is_repository(*url), "%s", *url);
}

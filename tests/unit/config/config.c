#include "config/config.h"

#include "base/text.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

Test(config, values_are_read_as_people_type_them)
{
    g_autoptr(Config) config =
        config_load((char **)STRINGS("SHERPA_SANDBOX=Docker\r", "SHERPA_ALLOW_LOCAL=Yes",
                                     "SHERPA_STEP_RETRIES=", "SHERPA_PARALLEL_FUZZERS= 8 "),
                    NULL);
    cr_assert_str_eq(config->sandbox, "docker");
    cr_assert(config->allow_local);
    cr_assert_eq(config->step_retries, 3);
    cr_assert_eq(config->parallel_fuzzers, 8);
}

Test(config, a_bad_value_is_named)
{
    for (const char *const *variable =
             STRINGS("SHERPA_SANDBOX=none", "SHERPA_PARALLEL_FUZZERS=-1",
                     "SHERPA_ALLOW_LOCAL=maybe", "SHERPA_DATABASE_URL_FILE=/nonexistent");
         *variable; variable++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(config_load((char **)STRINGS(*variable), &error));
        cr_assert_eq(strncmp(error->message, *variable, strcspn(*variable, "=")), 0);
    }
}

Test(config, a_secret_comes_from_a_file_as_an_editor_saved_it)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    cr_assert(g_file_set_contents(path, "\xEF\xBB\xBFhost=db\r\n\r\n", -1, NULL));
    g_autofree char *variable = g_strconcat("SHERPA_DATABASE_URL_FILE=", path, NULL);
    g_autoptr(Config) config = config_load((char **)STRINGS(variable), NULL);
    unlink(path);
    cr_assert_str_eq(config->database_url, "host=db");
}

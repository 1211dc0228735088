#include "bus/kafka/properties.h"

#include <criterion/criterion.h>
#include <string.h>

Test(properties, reads_a_file_as_users_save_it)
{
    g_autoptr(GPtrArray) all = properties_parse("\xEF\xBB\xBF# TLS\r\n"
                                                "\r\n"
                                                "  Security.Protocol = SASL_PLAINTEXT \r\n"
                                                "! as Java writes comments\r\n"
                                                "sasl.mechanism=plain\r\n"
                                                "sasl.password=A=b #c",
                                                NULL);
    static const Property expected[] = {
        {"security.protocol", "SASL_PLAINTEXT", 3},
        {"sasl.mechanism", "PLAIN", 5},
        {"sasl.password", "A=b #c", 6},
    };
    cr_assert(all && all->len == G_N_ELEMENTS(expected));
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        cr_expect_str_eq(property->name, expected[i].name);
        cr_expect_str_eq(property->value, expected[i].value);
        cr_expect_eq(property->line, expected[i].line);
    }
}

Test(properties, an_error_names_the_line_and_no_secret)
{
    static const char *const lines[] = {
        "hunter2",           "hunter2=x",
        "=hunter2",          "security.protocol=hunter2",
        "linger.ms=hunter2", "sasl.jaas.config=password=\"hunter2\";",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strconcat("client.id=a\n\n", lines[i], "\n", NULL);
        g_autoptr(GError) error = NULL;
        cr_assert_null(properties_parse(text, &error), "%s", lines[i]);
        cr_expect(fault_is(error, FAULT_INVALID));
        cr_expect(g_str_has_prefix(error->message, "line 3"), "%s", error->message);
        cr_expect_null(strstr(error->message, "hunter2"), "%s", error->message);
    }
}

Test(properties, refuses_what_is_no_small_file)
{
    static const char *const cases[][2] = {
        {"/nonexistent", "cannot read"},
        {UNIT_TEST_DIR, "cannot read"},
        {"/dev/zero", "larger than"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(properties_read(cases[i][0], &error));
        cr_expect_not_null(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}

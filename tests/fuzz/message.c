/* A record of the bus: as JSON, as an announcement, and as the text that a refusal quotes. */
#include "support/fuzz.h"

#include "base/text.h"
#include "store/steps.h"

#define QUOTED_CHARACTERS 100

/* Whatever is accepted can be stored and read back. */
static void check_printing(const Json *value, char *print(const Json *))
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = print(value);
    g_autoptr(Json) again = json_parse(text, -1, &error);
    g_assert_no_error(error);
    g_autoptr(Json) copy = json_copy(again);
    g_assert_true(json_equal(again, copy));
    g_assert_cmpint(json_length(again), ==, json_length(value));
    g_assert_cmpstr(json_text(again), ==, json_text(value));
}

static void check_quoting(const char *bytes, size_t size)
{
    g_autofree char *quoted = text_printable(bytes, (gssize)size, QUOTED_CHARACTERS);
    g_assert_true(g_utf8_validate(quoted, -1, NULL));
    g_assert_cmpint(g_utf8_strlen(quoted, -1), <=, QUOTED_CHARACTERS + 1);
    for (const char *at = quoted; *at; at++)
        g_assert_true(!g_ascii_iscntrl(*at) || *at == '\n' || *at == '\t');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    check_quoting(bytes, size);

    g_autoptr(GError) error = NULL;
    g_autoptr(Json) value = json_parse(bytes, (gssize)size, &error);
    if (fuzz_accepted(value, &error)) {
        check_printing(value, json_print);
        check_printing(value, json_print_pretty);
    }

    g_autoptr(Json) announcement = steps_read_announcement(bytes, size, &error);
    if (fuzz_accepted(announcement, &error)) {
        fuzz_assert_same(announcement, value);
        g_assert_cmpstr(json_get_text(announcement, "job_id"), !=, "");
        g_assert_cmpint(json_get_int(announcement, "step"), >, 0);
    }
    return 0;
}

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_strndup(size ? (const char *)data : "", size);
}

bool fuzz_accepted(bool succeeded, GError **error)
{
    if (succeeded) {
        g_assert_no_error(*error);
        return true;
    }
    g_assert_true(fault_is(*error, FAULT_INVALID) || fault_is(*error, FAULT_TOO_LARGE) ||
                  fault_is(*error, FAULT_CONFLICT));
    g_assert_cmpstr((*error)->message, !=, "");
    g_clear_error(error);
    return false;
}

void fuzz_assert_same(const Json *one, const Json *other)
{
    g_autofree char *one_text = json_print(one);
    g_autofree char *other_text = json_print(other);
    g_assert_cmpstr(one_text, ==, other_text);
}

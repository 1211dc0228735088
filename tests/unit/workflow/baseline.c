#include "workflow/crashes.h"

#include <criterion/criterion.h>

Test(baseline, an_id_or_a_fingerprint_is_known_in_any_letter_case, .timeout = 60)
{
    g_autoptr(Json) row = json_parse("{\"id\": \"ab12\", \"fingerprints\": [\"cd34\"]}", -1, NULL);
    g_autoptr(Json) by_id = json_parse("[\"AB12\"]", -1, NULL);
    g_autoptr(Json) by_fingerprint = json_parse("[\"ef56\", \"CD34\"]", -1, NULL);
    g_autoptr(Json) other = json_parse("[\"EF56\"]", -1, NULL);
    cr_expect(crashes_share_fingerprint(row, by_id));
    cr_expect(crashes_share_fingerprint(row, by_fingerprint));
    cr_expect_not(crashes_share_fingerprint(row, other));
}

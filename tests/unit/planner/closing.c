/* What the candidate does with an object that it has closed. */
#include "../calls/box.h"
#include "planner/operations/write.h"
#include "planner/plan/means.h"

#include <criterion/criterion.h>
#include <string.h>

Test(closing, an_object_that_is_closed_can_only_be_released)
{
    Api *api = box_api();
    ((ApiFunction *)api_function(api, "box_parse"))->ownership = OWNERSHIP_CALLER;
    ApiFunction *close = box_function(api, "box_close", "int", KIND_INTEGER, 1);
    box_parameter(api, close, "box", ROLE_OBJECT, "Box *", KIND_RECORD)->uses = USE_UNSEEN;
    box_parameter(api, close, "how", ROLE_NUMBER, "int", KIND_INTEGER);
    g_auto(Means) means = means_of(api, NULL);
    g_autoptr(Json) constraints = json_array();
    g_autofree char *source = operations_write(means.repertoire, constraints, NULL);
    const char *call = strstr(source, "static void call_box_close(void)\n{");
    cr_assert_not_null(call);
    g_autofree char *arguments = g_strndup(call, (size_t)(strstr(call, "harness_ready") - call));
    cr_expect(strstr(arguments, "HARNESS_SPENT"), "%s", arguments);
}

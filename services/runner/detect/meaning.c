#include "runner/detect/detect.h"

#include "apimodel/name.h"
#include "crash/symptom.h"
#include "crash/trip.h"
#include "workflow/detectors.h"

#include <string.h>

const char *detect_detector_of(const Report *report, Variant variant)
{
    if (trip_has_failed(report))
        return detector_name(DETECTOR_ROUND_TRIPS);
    return report->failed->len        ? detector_name(DETECTOR_ALLOCATIONS)
           : variant == VARIANT_POOLS ? detector_name(DETECTOR_POOLS)
           : variant != VARIANT_USUAL ? detector_name(DETECTOR_UNINITIALISED)
                                      : NULL;
}

/* To end the process when memory runs out is a choice, and so is to throw. */
static bool is_bad_recovery(const Report *report)
{
    Family family = report->info->family;
    return stack_innermost(report->failed, OWNER_LIBRARY) && family != FAMILY_GIVING_UP &&
           (family != FAMILY_ALLOCATION || g_str_equal(report->kind, KIND_LEAK));
}

/* Freed memory is AddressSanitizer's concern, and a value of the harness's is the harness's. */
static bool is_unset_value(const Report *report)
{
    return g_str_equal(report->kind, KIND_UNINITIALISED) &&
           stack_actor(report->allocated) == OWNER_LIBRARY &&
           stack_actor(report->stack) == OWNER_LIBRARY && !strstr(report->text, "deallocation");
}

/* A pool may keep its own accounts before a piece. */
static bool is_past_piece(const Report *report, const Json *pools)
{
    const Frame *maker = stack_innermost(report->allocated, OWNER_LIBRARY);
    bool is_piece = false;
    json_each (name, maker ? pools : NULL)
        is_piece |=
            g_str_equal(name_unqualified(json_text(name)), name_unqualified(maker->function));
    return is_piece && g_str_equal(report->kind, "heap-buffer-overflow") &&
           symptom_block(report).is_near && !strstr(report->text, " bytes before ");
}

bool detect_is_sought(const Report *report, Variant variant, const Json *pools)
{
    if (!stack_innermost(report->stack, OWNER_LIBRARY))
        return false;
    return variant == VARIANT_USUAL   ? trip_has_failed(report) || is_bad_recovery(report)
           : variant == VARIANT_POOLS ? is_past_piece(report, pools)
                                      : is_unset_value(report);
}

char *detect_circumstance(const Report *report, Variant variant)
{
    const Frame *failed = stack_innermost(report->failed, OWNER_LIBRARY);
    const Frame *maker = stack_innermost(report->allocated, OWNER_LIBRARY);
    if (trip_has_failed(report))
        return g_strdup_printf("In a round trip, %s.", report->assertion);
    if (failed)
        return g_strdup_printf("It follows a failed allocation in %s (%s:%d).", failed->function,
                               failed->file, failed->line);
    if (!maker || variant == VARIANT_USUAL)
        return NULL;
    if (variant == VARIANT_POOLS)
        return g_strdup_printf("The memory is a piece that %s has handed out.", maker->function);
    return g_strdup_printf("The value comes from memory that %s (%s:%d) has left unset.",
                           maker->function, maker->file, maker->line);
}

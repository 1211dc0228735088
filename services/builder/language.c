#include "builder/language.h"

#include "base/text.h"
#include "builder/build/jars.h"
#include "builder/build/packages.h"
#include "crash/java.h"

static bool fetch_packages(const Step *step, Workshop *workshop G_GNUC_UNUSED, const Needs *needs,
                           bool *complete, Outcome *outcome G_GNUC_UNUSED, GError **error)
{
    /* The tests get those that the library was built with. */
    return needs->for_tests || packages_fetch(step, needs->packages, needs->work,
                                              PACKAGES_TIMEOUT_SEC, complete, error);
}

static const LanguageTraits languages[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] =
        {
            .fetch = fetch_packages,
            .parse = report_parse,
            .indexer = "sherpa-index",
            .index_command =
                STRINGS(INDEXER_TOOLS_MOUNT "/sherpa-index",
                        RECIPE_WORK_MOUNT "/library/index.json", RECIPE_WORK_MOUNT "/api.json"),
        },
    [LANGUAGE_JAVA] =
        {
            .fetch = jars_fetch,
            .parse = java_parse_report,
            .index_command = STRINGS("python3", (RECIPE_FUZZ_MOUNT "/build.py"), "--work",
                                     RECIPE_WORK_MOUNT, "--only", "index"),
            .fetches_for_harnesses = true,
            .kept_folder = "jars",
        },
};

const LanguageTraits *traits_of(const Step *step)
{
    return &languages[step_language(step)];
}

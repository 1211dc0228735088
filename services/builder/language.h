/* What the builder does differently for each language. build.py has the rest. */
#pragma once

#include "builder/build/workshop.h"
#include "crash/report.h"

typedef struct {
    const Json *recipe;
    const Json *packages; /* the system's, by name */
    const Folder *work;
    bool for_tests; /* the project's own tests are about to run */
} Needs;

typedef struct {
    /*
     * The build's one phase with a network. It may find that the build must fail, and then sets the
     * outcome. Otherwise *complete tells whether another try could get more.
     */
    bool (*fetch)(const Step *step, Workshop *workshop, const Needs *needs, bool *complete,
                  Outcome *outcome, GError **error);
    const char *indexer; /* a program beside this one that the sandbox needs, or NULL */
    const char *const *index_command; /* writes api.json into the work folder */
    bool fetches_for_harnesses;       /* so what is prepared depends on whose harnesses run */
    const char *kept_folder; /* of the work folder, which goes to fuzz/out for builds by hand */
    Report *(*parse)(const char *output, const char *harness); /* as report_parse */
} LanguageTraits;

/* Where a sandbox has the indexer. */
#define INDEXER_TOOLS_MOUNT "/work/tools"

const LanguageTraits *traits_of(const Step *step);

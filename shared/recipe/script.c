/* build.py and its modules, which every fuzz folder gets a copy of. */
#include "recipe/recipe.h"

#include <string.h>

/* clang-format off */
#define EACH_MODULE(X) \
    X(__init__) X(bazel) X(cmake) X(completion) X(direct) X(fuzzers) X(ladder) X(layout) X(leads) \
    X(library) X(line_marks) X(make) X(members) X(meson) X(names) X(obstacles) X(pools) \
    X(programs) \
    X(recipe) X(roots) X(runtime) X(site) X(stand_ins) X(starlark) X(switches) X(sysroot) \
    X(toolchain) X(units) X(usage) X(variants) X(wrapper)
#define EACH_RUNTIME_FILE(X) \
    X(allocations, c) X(blocks, c) X(descriptors, c) X(entry, c) X(faults, c) X(inputs, c) X(places, c) \
    X(runtime, h) X(server, c) X(signals, c) X(survival, c)
#define EACH_MUTATOR_FILE(X) X(bytes, c) X(keys, c) X(members, c) X(mutator, c) X(mutator, h) X(repair, c)
#define EACH_JAVA_MODULE(X) \
    X(archive) X(generating) X(gradle) X(launchers) X(maven) X(module) X(pom) X(project) \
    X(stages) X(supplies) X(yard)
#define EACH_JAVA_TOOL(X) \
    X(Brakes) X(Flow) X(Index) X(Library) X(Lines)  X(Manual) X(Pack) X(Routine) X(Shrink) X(Signature)
/* clang-format on */

#define DECLARE(name) extern const char embedded_##name##_py[];
#define DECLARE_TOOL(name) extern const char embedded_##name##_java[];
#define DECLARE_RUNTIME(name, extension) extern const char embedded_##name##_##extension[];
#define RUNTIME_ROW(name, extension) \
    {"sherpa_build/runtime/" #name "." #extension, embedded_##name##_##extension},
#define MUTATOR_ROW(name, extension) \
    {"sherpa_build/mutator/" #name "." #extension, embedded_##name##_##extension},
#define ROW(name) {"sherpa_build/" #name ".py", embedded_##name##_py},
#define JAVA_ROW(name) {"sherpa_build/java/" #name ".py", embedded_##name##_py, LANGUAGE_JAVA},
#define TOOL_ROW(name) \
    {"sherpa_build/java/tools/" #name ".java", embedded_##name##_java, LANGUAGE_JAVA},

DECLARE(build)
DECLARE_RUNTIME(fills, c)
EACH_MODULE(DECLARE)
EACH_RUNTIME_FILE(DECLARE_RUNTIME)
EACH_MUTATOR_FILE(DECLARE_RUNTIME)
EACH_JAVA_MODULE(DECLARE)
EACH_JAVA_TOOL(DECLARE_TOOL)

static const struct {
    const char *path;
    const char *text;
    Language language; /* build.py always imports the native ones */
} modules[] = {{"sherpa_build/fills/fills.c", embedded_fills_c},
               EACH_MODULE(ROW) EACH_RUNTIME_FILE(RUNTIME_ROW) EACH_MUTATOR_FILE(MUTATOR_ROW)
                   EACH_JAVA_MODULE(JAVA_ROW) EACH_JAVA_TOOL(TOOL_ROW)};

bool recipe_write_script(const Folder *fuzz, Language language, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        bool is_needed = modules[i].language == LANGUAGE_NATIVE || modules[i].language == language;
        if (is_needed && !folder_write_text(fuzz, modules[i].path, modules[i].text, error))
            return false;
    }
    return folder_write(fuzz, "build.py", embedded_build_py, strlen(embedded_build_py), 0755,
                        error);
}

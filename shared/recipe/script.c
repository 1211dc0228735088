/* build.py and its modules, which every fuzz folder gets a copy of. */
#include "recipe/recipe.h"

#include <string.h>

/* clang-format off */
#define EACH_MODULE(X) \
    X(__init__) X(cmake) X(direct) X(fuzzers) X(ladder) X(layout) X(leads) X(library) \
    X(make) X(members) X(meson) X(recipe) X(roots) X(site) X(switches) X(sysroot) \
    X(toolchain) X(units) X(usage) X(wrapper)
/* clang-format on */

#define DECLARE(name) extern const char embedded_##name##_py[];
#define ROW(name) {"sherpa_build/" #name ".py", embedded_##name##_py, 0644},

DECLARE(build)
EACH_MODULE(DECLARE)

static const struct {
    const char *path;
    const char *text;
    mode_t mode;
} files[] = {{"build.py", embedded_build_py, 0755}, EACH_MODULE(ROW)};

bool recipe_write_script(const Folder *fuzz, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *text = files[i].text;
        if (!folder_write(fuzz, files[i].path, text, strlen(text), files[i].mode, error))
            return false;
    }
    return true;
}

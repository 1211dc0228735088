/* build.py and its modules, which every fuzz folder gets a copy of. */
#include "recipe/recipe.h"

#include <string.h>

extern const char embedded_build_py[], embedded___init___py[], embedded_cmake_py[],
    embedded_fuzzers_py[], embedded_ladder_py[], embedded_layout_py[], embedded_library_py[],
    embedded_recipe_py[], embedded_site_py[], embedded_toolchain_py[], embedded_units_py[],
    embedded_usage_py[], embedded_wrapper_py[];

static const struct {
    const char *path;
    const char *text;
    mode_t mode;
} files[] = {
    {"build.py", embedded_build_py, 0755},
    {"sherpa_build/__init__.py", embedded___init___py, 0644},
    {"sherpa_build/cmake.py", embedded_cmake_py, 0644},
    {"sherpa_build/fuzzers.py", embedded_fuzzers_py, 0644},
    {"sherpa_build/ladder.py", embedded_ladder_py, 0644},
    {"sherpa_build/layout.py", embedded_layout_py, 0644},
    {"sherpa_build/library.py", embedded_library_py, 0644},
    {"sherpa_build/recipe.py", embedded_recipe_py, 0644},
    {"sherpa_build/site.py", embedded_site_py, 0644},
    {"sherpa_build/toolchain.py", embedded_toolchain_py, 0644},
    {"sherpa_build/units.py", embedded_units_py, 0644},
    {"sherpa_build/usage.py", embedded_usage_py, 0644},
    {"sherpa_build/wrapper.py", embedded_wrapper_py, 0644},
};

bool recipe_write_script(const Folder *fuzz, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *text = files[i].text;
        if (!folder_write(fuzz, files[i].path, text, strlen(text), files[i].mode, error))
            return false;
    }
    return true;
}

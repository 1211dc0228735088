#include "safefix/profile.h"

#include "base/text.h"

static const Profile profiles[] = {
    {"generic"},
    {"python",
     STRINGS("venv", "site-packages", "sitecustomize.py", "*.pth", "noxfile.py", "Pipfile"),
     "^E  |^\\w+(\\.\\w+)*(Error|Exception)\\b"},
    {"c", STRINGS("*.am", "*.m4", "meson_options.txt", "BUILD", "*.bazel", "conanfile.*"),
     "Segmentation fault|Aborted|: Failure$"},
    {"javascript", STRINGS("node_modules", "*.config.*", "tsconfig*.json", "__snapshots__"),
     "^\\w*Error\\b|^\\s*(Received|✕|✖)"},
    {"java", STRINGS("gradle", "gradlew*", "mvnw*", "*Test.java", "*.properties"),
     "^(Caused by: )?[\\w.]+(Exception|Error)\\b"},
    {"go", STRINGS("vendor", "go.work"), "\\.go:\\d+(:\\d+)?: "},
    {"rust", STRINGS("build.rs", "benches", "target"), "^\\s*(left|right): "},
};

const Profile *profile_named(const char *name)
{
    const Profile *profile = profiles;
    while (!g_str_equal(profile->name, name))
        profile++;
    return profile;
}

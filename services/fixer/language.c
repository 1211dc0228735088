#include "fixer/language.h"

#include "base/text.h"
#include "recipe/recipe.h"

static const LanguageTraits languages[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] =
        {
            .has_rules = true,
            .build_prompt = "fix_build_execute",
            .build_files =
                STRINGS(("fuzz/" RECIPE_FILE), "fuzz/*.c", "fuzz/*.cc", "fuzz/*.cpp", "fuzz/*.h"),
            .sources = STRINGS("src/**/*.c", "src/**/*.cc", "src/**/*.cpp", "src/**/*.cxx",
                               "src/**/*.h", "src/**/*.hh", "src/**/*.hpp", "src/**/*.hxx",
                               "src/**/*.inc", "src/**/*.inl", "src/**/*.ipp"),
            .frame_pattern = "#\\d+",
            .harness_pattern = "LLVMFuzzer",
        },
    [LANGUAGE_JAVA] =
        {
            .build_prompt = "fix_build_java",
            .build_files = STRINGS(("fuzz/" RECIPE_FILE), "fuzz/*.java"),
            .sources = STRINGS("src/**/*.java"),
            .frame_pattern = "\tat",
            .harness_pattern = "fuzzerTestOneInput|@FuzzTest|\\bjazzer\\b",
            /* A fault is not mended by catching it, or by calling it documented. */
            .masking_pattern =
                "(\\bcatch\\s*\\([^)]*|@throws\\s+[\\w.]*|\\bthrows\\s[^{;]*)\\b(Throwable|\\w*"
                "Error"
                "|(Runtime|NullPointer|ClassCast|Arithmetic|NegativeArraySize|\\w*OutOfBounds"
                "|Buffer\\w+flow)?Exception)\\b|\\bhalt\\s*\\(|AssertionStatus",
        },
};

const LanguageTraits *traits_of(const Step *step)
{
    return &languages[step_language(step)];
}

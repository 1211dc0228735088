#include "sherpa/export/integration.h"

#include "base/text.h"
#include "recipe/recipe.h"

#include <string.h>

extern const char embedded_project_yaml_in[], embedded_lite_yaml_in[], embedded_Dockerfile_in[],
    embedded_build_fuzzers_sh[], embedded_by_recipe_in[], embedded_workflow_yml_in[];

static const struct {
    const char *label; /* NULL where the recipe's own word serves */
    const char *image;
    const char *sanitizers;
    const char *packages;
} platforms[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] = {NULL, "base-builder", "address, undefined", "bison flex make pkg-config"},
    [LANGUAGE_JAVA] = {"jvm", "base-builder-jvm", "address", "maven"},
};

/* What build.py needs for each. */
static const struct {
    const char *system;
    const char *packages;
} tools[] = {
    {"cmake", "cmake ninja-build"},
    {"meson", "meson ninja-build"},
    {"autotools", "autoconf autoconf-archive automake autopoint libtool"},
    {"make", "bmake"},
};

char *integration_name(const char *wish)
{
    g_autofree char *lower = g_ascii_strdown(wish, -1);
    g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "_-", '-');
    const char *name = lower + strspn(lower, "_-");
    bool is_free = *name && !g_str_equal(name, INTEGRATION_HARNESSES);
    return g_strdup(is_free ? name : "library");
}

bool integration_is_repository(const char *url)
{
    return g_regex_match_simple("\\A(https?|git)://[A-Za-z0-9._~:/%+-]+\\z", url, G_REGEX_RAW, 0);
}

bool integration_is_contact(const char *address)
{
    return g_regex_match_simple("\\A[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(\\.[A-Za-z0-9-]+)+\\z",
                                address, G_REGEX_RAW, 0);
}

static char *packages_of(const Json *recipe, const Json *way, const char *of_language)
{
    GString *names = g_string_new("python3");
    g_auto(GStrv) needed = g_strsplit(way ? json_get_text(way, "tools") : of_language, " ", -1);
    for (char **name = needed; *name; name++) {
        if (recipe_is_package(*name))
            g_string_append_printf(names, " %s", *name);
    }
    const char *system = json_get_text(json_get(recipe, "library"), "system");
    for (size_t i = 0; !way && i < G_N_ELEMENTS(tools); i++) {
        if (g_ascii_strcasecmp(tools[i].system, system) == 0)
            g_string_append_printf(names, " %s", tools[i].packages);
    }
    json_each (name, recipe_packages(recipe))
        g_string_append_printf(names, " %s", json_text(name));
    return g_string_free(names, false);
}

static char *fuzzers_of(const Json *recipe)
{
    GString *names = g_string_new(NULL);
    json_each (fuzzer, recipe_fuzzers(recipe))
        g_string_append_printf(names, "%s%s", names->len ? " " : "", json_get_text(fuzzer, "name"));
    return g_string_free(names, false);
}

/* The start of the Dockerfile's line that ends with the checkout's place. */
static char *checkout_of(const Integration *integration)
{
    if (integration->format == FORMAT_LITE)
        return g_strdup("COPY .");
    if (!*integration->repository)
        return g_strconcat("COPY ", integration->name, NULL);
    return g_strconcat("RUN git clone --depth 1 --recurse-submodules ", integration->repository,
                       NULL);
}

static const char *label_of(const Json *recipe)
{
    const char *label = platforms[language_named(recipe_language(recipe))].label;
    return label ? label : recipe_language(recipe);
}

static bool add_file(Json *files, const char *name, const char *template, const char *const *values,
                     GError **error)
{
    g_autofree char *text = text_expand(template, values, error);
    json_set_text(files, name, text);
    return text != NULL;
}

Json *integration_files(const Integration *integration, GError **error)
{
    const Json *recipe = integration->recipe;
    const char *name = integration->name;
    const char *repository = integration->repository;
    bool is_lite = integration->format == FORMAT_LITE;
    Language language = language_named(recipe_language(recipe));

    g_autofree char *packages = packages_of(recipe, integration->way, platforms[language].packages);
    g_autofree char *fuzzers = fuzzers_of(recipe);
    g_autofree char *checkout = checkout_of(integration);
    g_autofree char *homepage =
        g_strndup(repository, strlen(repository) - (g_str_has_suffix(repository, ".git") ? 4 : 0));
    g_autofree char *within =
        g_build_filename(name, INTEGRATION_LITE_FOLDER, INTEGRATION_HARNESSES, NULL);
    const char *copies = is_lite ? "COPY " INTEGRATION_LITE_FOLDER "/build.sh $SRC/"
                                 : "COPY build.sh $SRC/\n"
                                   "COPY " INTEGRATION_HARNESSES " $SRC/" INTEGRATION_HARNESSES;
    g_autofree char *build = g_strchomp(g_strdup(
        integration->way ? json_get_text(integration->way, "script") : embedded_by_recipe_in));
    /* The template has it as a comment, so that it is a valid script. */
    g_autoptr(GString) script = g_string_new(embedded_build_fuzzers_sh);
    g_string_replace(script, "# {{build}}", "{{build}}", 1);
    /* clang-format off */
    const char *const *values = STRINGS(
        "name", name,
        "homepage", homepage,
        "repository", repository,
        "contact", integration->contact,
        "language", label_of(recipe),
        "sanitizers", platforms[language].sanitizers,
        "image", platforms[language].image,
        "packages", packages,
        "checkout", checkout,
        "files", copies,
        "harnesses", is_lite ? within : INTEGRATION_HARNESSES,
        "build", build,
        "fuzzers", fuzzers);
    /* clang-format on */

    g_autoptr(Json) files = json_object();
    const char *project = is_lite ? embedded_lite_yaml_in : embedded_project_yaml_in;
    return add_file(files, "project.yaml", project, values, error) &&
                   add_file(files, "Dockerfile", embedded_Dockerfile_in, values, error) &&
                   add_file(files, "build.sh", script->str, values, error)
               ? g_steal_pointer(&files)
               : NULL;
}

char *integration_workflow(const Integration *integration, GError **error)
{
    Language language = language_named(recipe_language(integration->recipe));
    /* clang-format off */
    return text_expand(embedded_workflow_yml_in, STRINGS(
        "language", label_of(integration->recipe),
        "sanitizers", platforms[language].sanitizers,
        "token", "${{ secrets.GITHUB_TOKEN }}",
        "sanitizer", "${{ matrix.sanitizer }}"), error);
    /* clang-format on */
}

Json *integration_layout(const Integration *integration)
{
    g_autofree char *fuzzers = fuzzers_of(integration->recipe);
    g_autofree char *within = g_build_filename(integration->name, INTEGRATION_LITE_FOLDER, NULL);
    Json *layout = json_object();
    json_set_text(layout, "name", integration->name);
    json_set_text(layout, "folder", integration->format == FORMAT_LITE ? within : ".");
    json_set_text(layout, "fuzzers", fuzzers);
    return layout;
}

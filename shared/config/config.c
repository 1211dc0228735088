#include "config/config.h"

#include "base/text.h"

#include <stddef.h>
#include <string.h>

typedef enum {
    KIND_SECTION,
    KIND_TEXT,
    KIND_SECRET,
    KIND_CHOICE,
    KIND_NUMBER,
    KIND_FLAG,
} Kind;

typedef struct {
    Kind kind;
    const char *name;
    size_t offset;
    const char *fallback; /* of a choice: all its words, the default first */
    const char *description;
    int minimum;
    int maximum;
} Setting;

static const Setting settings[] = {
#define AT(field) offsetof(Config, field)
#define SECTION(title) {KIND_SECTION, title},
#define TEXT(field, name, fallback, about) {KIND_TEXT, name, AT(field), fallback, about},
#define SECRET(field, name, about) {KIND_SECRET, name, AT(field), "", about},
#define CHOICE(field, name, words, about) {KIND_CHOICE, name, AT(field), words, about},
#define FLAG(field, name, on, about) {KIND_FLAG, name, AT(field), (on) ? "1" : "0", about},
#define NUMBER(field, name, fallback, minimum, maximum, about) \
    {KIND_NUMBER, name, AT(field), #fallback, about, minimum, maximum},
#include "config/settings.def"
};

static void *field_of(Config *config, const Setting *setting)
{
    return (char *)config + setting->offset;
}

static char *default_of(const Setting *setting)
{
    return g_strndup(setting->fallback, strcspn(setting->fallback, "|"));
}

static char *read_secret_file(const char *variable, const char *path, GError **error)
{
    g_autofree char *contents = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &contents, NULL, &cause)) {
        fail(error, FAULT_INVALID, "%s: %s", variable, cause->message);
        return NULL;
    }
    g_auto(GStrv) lines = text_lines(contents);
    return g_strstrip(g_strjoinv("\n", lines));
}

static char *value_of(const Setting *setting, char **environment, GError **error)
{
    g_autofree char *file_variable = g_strconcat(setting->name, "_FILE", NULL);
    const char *file = g_environ_getenv(environment, file_variable);
    const char *given = g_environ_getenv(environment, setting->name);
    g_autofree char *value = g_strstrip(g_strdup(given ? given : ""));
    if (*value)
        return g_steal_pointer(&value);
    if (setting->kind == KIND_SECRET && file && *file)
        return read_secret_file(file_variable, file, error);
    return default_of(setting);
}

static bool assign(Config *config, const Setting *setting, const char *value, GError **error)
{
    void *field = field_of(config, setting);
    if (setting->kind == KIND_NUMBER) {
        gint64 number = 0;
        if (!g_ascii_string_to_signed(value, 10, setting->minimum, setting->maximum, &number, NULL))
            return fail(error, FAULT_INVALID,
                        "%s is \"%s\"; set it to a whole number from %d to %d", setting->name,
                        value, setting->minimum, setting->maximum);
        *(int *)field = (int)number;
    } else if (setting->kind == KIND_FLAG) {
        int word = text_index(STRINGS("0", "1", "false", "true", "no", "yes", "off", "on"), value);
        if (word < 0)
            return fail(error, FAULT_INVALID, "%s is \"%s\"; set it to 0 or 1", setting->name,
                        value);
        *(bool *)field = word % 2;
    } else if (setting->kind == KIND_CHOICE) {
        g_auto(GStrv) words = g_strsplit(setting->fallback, "|", 0);
        if (text_index((const char *const *)words, value) < 0)
            return fail(error, FAULT_INVALID, "%s is \"%s\"; set it to one of %s", setting->name,
                        value, setting->fallback);
        *(char **)field = g_ascii_strdown(value, -1);
    } else {
        *(char **)field = g_strdup(value);
    }
    return true;
}

Config *config_load(char **environment, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (settings[i].kind == KIND_SECTION)
            continue;
        g_autofree char *value = value_of(&settings[i], environment, error);
        if (!value || !assign(config, &settings[i], value, error))
            return NULL;
    }
    return g_steal_pointer(&config);
}

void config_free(Config *config)
{
    for (size_t i = 0; config && i < G_N_ELEMENTS(settings); i++) {
        Kind kind = settings[i].kind;
        if (kind == KIND_TEXT || kind == KIND_SECRET || kind == KIND_CHOICE)
            g_free(*(char **)field_of(config, &settings[i]));
    }
    g_free(config);
}

void config_replace(char **setting, char *value)
{
    g_free(*setting);
    *setting = value;
}

static void describe(GString *page, const Setting *setting)
{
    g_autofree char *fallback = default_of(setting);
    const char *quote = *fallback ? "`" : "";
    g_string_append_printf(page, "| `%s` | %s%s%s | %s", setting->name, quote, fallback, quote,
                           setting->description);
    if (setting->kind == KIND_NUMBER) {
        g_string_append_printf(page, " From %d to %d.", setting->minimum, setting->maximum);
    } else if (setting->kind == KIND_SECRET) {
        g_string_append_printf(page, " `%s_FILE` names a file that holds it.", setting->name);
    } else if (setting->kind == KIND_CHOICE) {
        g_auto(GStrv) words = g_strsplit(setting->fallback, "|", 0);
        g_autofree char *list = g_strjoinv("`, `", words);
        g_string_append_printf(page, " One of `%s`.", list);
    }
    g_string_append(page, " |\n");
}

char *config_reference(void)
{
    GString *page =
        g_string_new("# Settings\n\n"
                     "Sherpa reads these environment variables. An empty one counts as "
                     "unset, and a flag is `0` or `1`.\n"
                     "`make docs` writes this page from `shared/config/settings.def`.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (settings[i].kind == KIND_SECTION)
            g_string_append_printf(page,
                                   "\n## %s\n\n| Variable | Default | Meaning |\n"
                                   "| --- | --- | --- |\n",
                                   settings[i].name);
        else
            describe(page, &settings[i]);
    }
    return g_string_free(page, false);
}

#include "libfuzzer/options.h"

#include "base/text.h"

#define MAX_MB (1 << 24)
#define MAX_WARNED 20
#define MAX_QUOTED_CHARACTERS 80

typedef struct {
    const char *sections; /* with a space after each */
    const char *key;
    int least, most;
} Key;

/* None names a file, starts a process, or changes what a fuzzer prints or when it stops. */
static const Key keys[] = {
    {"libfuzzer ", "max_len", 0, G_MAXINT},
    {"libfuzzer ", "len_control", 0, 1000000},
    {"libfuzzer ", "timeout", 1, 1200},
    {"libfuzzer ", "rss_limit_mb", 0, MAX_MB},
    {"libfuzzer ", "malloc_limit_mb", 0, MAX_MB},
    {"libfuzzer ", "close_fd_mask", 0, 3},
    {"libfuzzer ", "only_ascii", 0, 1},
    {"libfuzzer ", "mutate_depth", 1, 1000},
    {"libfuzzer ", "cross_over", 0, 1},
    {"libfuzzer ", "reduce_inputs", 0, 1},
    {"libfuzzer ", "prefer_small", 0, 1},
    {"libfuzzer ", "use_counters", 0, 1},
    {"libfuzzer ", "use_cmp", 0, 1},
    {"libfuzzer ", "use_memmem", 0, 1},
    {"libfuzzer ", "use_value_profile", 0, 1},
    {"libfuzzer asan ", "detect_leaks", 0, 1},
    {"asan ", "allocator_may_return_null", 0, 1},
    {"asan ", "max_allocation_size_mb", 0, MAX_MB},
    {"asan ", "quarantine_size_mb", 0, 1024},
    {"asan ", "alloc_dealloc_mismatch", 0, 1},
    {"asan ", "new_delete_type_mismatch", 0, 1},
    {"asan ", "detect_container_overflow", 0, 1},
    {"asan ", "detect_odr_violation", 0, 2},
    {"asan ", "detect_stack_use_after_return", 0, 1},
    {"asan ", "check_initialization_order", 0, 1},
    {"asan ", "strict_init_order", 0, 1},
    {"asan ", "strict_memcmp", 0, 1},
    {"asan ", "strict_string_checks", 0, 1},
    {"asan ubsan ", "allow_user_segv_handler", 0, 1},
    {"asan ubsan ", "handle_segv", 0, 2},
    {"asan ubsan ", "handle_sigbus", 0, 2},
    {"asan ubsan ", "handle_sigfpe", 0, 2},
    {"asan ubsan ", "handle_sigill", 0, 2},
    {"ubsan ", "silence_unsigned_overflow", 0, 1},
};

static const Key *key_named(const char *section, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_auto(GStrv) sections = g_strsplit(keys[i].sections, " ", -1);
        if (*section && g_strv_contains((const char *const *)sections, section) &&
            g_ascii_strcasecmp(keys[i].key, name) == 0)
            return &keys[i];
    }
    return NULL;
}

/* Returns why the line is not taken, or NULL. */
static char *take(Json *options, const char *section, const char *line, char **dictionary)
{
    g_auto(GStrv) parts = g_strsplit_set(line, "=:", 2);
    if (!parts[1])
        return g_strdup("no value");
    const char *name = g_strstrip(parts[0]);
    const char *value = g_strstrip(parts[1]);
    if (dictionary && g_str_equal(section, "libfuzzer") && g_ascii_strcasecmp(name, "dict") == 0) {
        g_free(*dictionary);
        *dictionary = g_strdup(value);
        return NULL;
    }
    const Key *key = key_named(section, name);
    if (!key)
        return g_strdup(*section ? "not supported" : "in no section");

    /* The sanitizers take words for 0 and 1. */
    int word = text_index(STRINGS("false", "true", "no", "yes"), value);
    gint64 number = word % 2;
    if ((word < 0 || key->most > 2) &&
        !g_ascii_string_to_signed(value, 10, key->least, key->most, &number, NULL))
        return g_strdup_printf("takes %d to %d", key->least, key->most);
    json_set_number(json_ensure_object(options, section), key->key, (double)number);
    return NULL;
}

Json *harness_options_parse(const char *text, char **dictionary, GPtrArray *ignored)
{
    Json *options = json_object();
    g_autofree char *section = g_strdup("");
    g_auto(GStrv) lines = text_lines(text);
    for (char **line = lines; *line; line++) {
        g_autofree char *content = text_capture(*line, "^(.*?)(?:(?:^|[ \\t])[#;]|$)");
        if (!content || !*g_strstrip(content))
            continue;
        g_autofree char *heading = text_capture(content, "^\\[(.*)\\]$");
        if (heading) {
            g_free(section);
            section = g_ascii_strdown(g_strstrip(heading), -1);
            continue;
        }
        g_autofree char *reason = take(options, section, content, dictionary);
        if (!reason || !ignored)
            continue;
        g_autofree char *whole = g_strdup_printf("[%s] %s", section, content);
        g_autofree char *quoted =
            text_printable(*section ? whole : content, -1, MAX_QUOTED_CHARACTERS);
        g_ptr_array_add(ignored, g_strdup_printf("%s (%s)", quoted, reason));
    }
    return options;
}

char *harness_options_print(const Json *options)
{
    GString *text = g_string_new(NULL);
    json_each (section, options) {
        g_string_append_printf(text, "[%s]\n", json_key(section));
        json_each (row, section)
            g_string_append_printf(text, "%s = %d\n", json_key(row),
                                   json_get_int(section, json_key(row)));
    }
    return g_string_free(text, false);
}

Json *harness_options_load(const Step *step, const char *fuzzer, GPtrArray *ignored, GError **error)
{
    g_autofree char *name = g_strconcat(fuzzer, HARNESS_OPTIONS_SUFFIX, NULL);
    g_autofree char *path = step_source_path(step, name);
    if (!path)
        return json_object();
    g_autoptr(GString) text = folder_read(step->job, path, HARNESS_OPTIONS_MAX_BYTES, error);
    return text ? harness_options_parse(text->str, NULL, ignored) : NULL;
}

void harness_options_warn(const Step *step, const char *path, const GPtrArray *ignored)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(ignored->len, MAX_WARNED); i++)
        g_string_append_printf(list, "%s%s", i ? "; " : "", (const char *)ignored->pdata[i]);
    if (ignored->len > MAX_WARNED)
        g_string_append_printf(list, "; and %u more", ignored->len - MAX_WARNED);
    if (ignored->len)
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s: ignored %s", path, list->str);
}

static int value_in(const Json *section, const char *key, int otherwise)
{
    return json_get(section, key) ? json_get_int(section, key) : otherwise;
}

int harness_options_get(const Json *options, const char *key, int otherwise)
{
    return value_in(json_get(options, "libfuzzer"), key, otherwise);
}

bool harness_options_detect_leaks(const Json *options)
{
    return harness_options_get(options, "detect_leaks", 1) &&
           value_in(json_get(options, "asan"), "detect_leaks", 1);
}

char *harness_options_for_sanitizer(const Json *options, const char *sanitizer)
{
    GString *text = g_string_new(NULL);
    const Json *section = json_get(options, sanitizer);
    json_each (row, section) {
        if (!g_str_equal(json_key(row), "detect_leaks"))
            g_string_append_printf(text, ":%s=%d", json_key(row),
                                   json_get_int(section, json_key(row)));
    }
    /* libFuzzer's flag alone would leave the check at the process's exit. */
    if (g_str_equal(sanitizer, "asan") && !harness_options_detect_leaks(options))
        g_string_append(text, ":detect_leaks=0");
    return g_string_free(text, false);
}

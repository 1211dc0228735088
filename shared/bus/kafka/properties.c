#include "bus/kafka/properties.h"

#include "base/text.h"

#include <errno.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_conf_t, rd_kafka_conf_destroy)

static void property_free(void *data)
{
    Property *property = data;
    g_free(property->name);
    g_free(property->value);
    g_free(property);
}

static Property *property_new(char *name, char *value, int line)
{
    Property *property = g_new0(Property, 1);
    property->name = g_ascii_strdown(g_strstrip(name), -1);
    /* The one choice that librdkafka reads in capitals only. */
    bool is_mechanism = g_str_has_prefix(property->name, "sasl.mechanism");
    property->value =
        is_mechanism ? g_ascii_strup(g_strstrip(value), -1) : g_strdup(g_strstrip(value));
    property->line = line;
    return property;
}

/* An unknown name is not quoted either: it may be the rest of a password. */
static bool check(const Property *property, GError **error)
{
    g_autoptr(rd_kafka_conf_t) trial = rd_kafka_conf_new();
    char unquotable[512];
    switch (
        rd_kafka_conf_set(trial, property->name, property->value, unquotable, sizeof unquotable)) {
    case RD_KAFKA_CONF_OK:
        return true;
    case RD_KAFKA_CONF_INVALID:
        return fail(error, FAULT_INVALID,
                    "line %d: librdkafka %s does not take this %s; see its CONFIGURATION.md",
                    property->line, rd_kafka_version_str(), property->name);
    default:
        return fail(error, FAULT_INVALID,
                    "line %d names no property of librdkafka %s; see its CONFIGURATION.md",
                    property->line, rd_kafka_version_str());
    }
}

GPtrArray *properties_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) properties = g_ptr_array_new_with_free_func(property_free);
    g_auto(GStrv) lines = text_lines(text);
    for (int i = 0; lines[i]; i++) {
        char *line = g_strstrip(lines[i]);
        if (!*line || *line == '#' || *line == '!')
            continue;
        char *equals = strchr(line, '=');
        if (!equals) {
            fail(error, FAULT_INVALID, "line %d has no \"=\"; write it as name=value", i + 1);
            return NULL;
        }
        *equals = '\0';
        Property *property = property_new(line, equals + 1, i + 1);
        g_ptr_array_add(properties, property);
        if (!check(property, error))
            return NULL;
    }
    return g_steal_pointer(&properties);
}

static char *read_text(const char *path, GError **error)
{
    g_autofree char *text = g_malloc0(PROPERTIES_MAX_BYTES + 1);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, PROPERTIES_MAX_BYTES + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);

    if (cause)
        fail(error, FAULT_INVALID, "cannot read %s: %s", path, g_strerror(cause));
    else if (size > PROPERTIES_MAX_BYTES)
        fail(error, FAULT_INVALID, "%s is larger than %d KiB", path, PROPERTIES_MAX_BYTES >> 10);
    else if (strlen(text) < size)
        fail(error, FAULT_INVALID, "%s is not plain text; save it as UTF-8", path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

GPtrArray *properties_read(const char *path, GError **error)
{
    g_autofree char *text = *path ? read_text(path, error) : g_strdup("");
    return text ? properties_parse(text, error) : NULL;
}

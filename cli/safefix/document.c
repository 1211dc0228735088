#include "safefix/document.h"

#include "base/text.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

typedef struct {
    Document *document;
    yaml_document_t *tree;
} Reader;

static Json *read_value(const Reader *reader, const Field *field, const yaml_node_t *node,
                        const char *key, GError **error);

void document_clear(Document *document)
{
    g_clear_pointer(&document->values, json_free);
    g_clear_pointer(&document->lines, json_free);
}

bool document_blame(const Document *document, const char *key, GError **error)
{
    /* A key that is missing has no line, so the mapping that lacks it lends its own. */
    g_autofree char *known = g_strdup(key);
    while (!json_get(document->lines, known) && strrchr(known, '.'))
        *strrchr(known, '.') = '\0';
    g_prefix_error(error, "%s:%d: %s%s", document->path,
                   MAX(json_get_int(document->lines, known), 1), key, *key ? ": " : "");
    return false;
}

/* No message quotes a value, which may be a key in the wrong place. */
static Json *refuse(const Reader *reader, const char *key, GError **error, const char *problem,
                    const char *detail)
{
    fail(error, FAULT_INVALID, "%s%s", problem, detail);
    document_blame(reader->document, key, error);
    return NULL;
}

/* NULL for anything but a scalar without NUL. */
static const char *text_of(const yaml_node_t *node)
{
    const char *text = node->type == YAML_SCALAR_NODE ? (char *)node->data.scalar.value : NULL;
    return text && strlen(text) == node->data.scalar.length ? text : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    return text_of(node) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           text_index(STRINGS("", "~", "null"), text_of(node)) >= 0;
}

static Json *read_scalar(const Reader *reader, const Field *field, const char *text,
                         const char *key, GError **error)
{
    if (field->shape == SHAPE_NUMBER) {
        gint64 number = 0;
        g_autofree char *range = g_strdup_printf("%d to %d", field->minimum, field->maximum);
        return g_ascii_string_to_signed(text, 10, field->minimum, field->maximum, &number, NULL)
                   ? json_number((double)number)
                   : refuse(reader, key, error, "it must be a whole number from ", range);
    }
    if (field->shape == SHAPE_FLAG) {
        int word = text_index(STRINGS("false", "true", "no", "yes", "off", "on"), text);
        return word >= 0 ? json_bool(word % 2)
                         : refuse(reader, key, error, "it must be true or false", "");
    }
    if (field->shape == SHAPE_TEXT)
        return json_string(text);
    g_auto(GStrv) words = g_strsplit(field->fallback, "|", 0);
    int word = text_index((const char *const *)words, text);
    return word >= 0 ? json_string(words[word])
                     : refuse(reader, key, error, "it must be one of ", field->fallback);
}

static Json *read_list(const Reader *reader, const yaml_node_t *node, const char *key,
                       GError **error)
{
    const char *problem = "it must be a list of texts, such as [one, \"two\"]";
    if (node->type != YAML_SEQUENCE_NODE)
        return refuse(reader, key, error, problem, "");
    g_autoptr(Json) list = json_array();
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        const char *text = text_of(yaml_document_get_node(reader->tree, *item));
        if (!text)
            return refuse(reader, key, error, problem, "");
        json_append(list, json_string(text));
    }
    return g_steal_pointer(&list);
}

static char *key_within(const char *outer, const char *name)
{
    return g_strconcat(outer, *outer ? "." : "", name, NULL);
}

static const Field *member_named(const Field *field, const char *name)
{
    const Field *member = field->members;
    while (field->shape == SHAPE_RECORD && member->key &&
           g_ascii_strcasecmp(member->key, name) != 0)
        member++;
    return member->key ? member : NULL;
}

static bool read_pair(const Reader *reader, const Field *field, const yaml_node_pair_t *pair,
                      const char *outer, Json *mapping, GError **error)
{
    const yaml_node_t *name_node = yaml_document_get_node(reader->tree, pair->key);
    const char *name = text_of(name_node) ? text_of(name_node) : "";
    const Field *member = *name ? member_named(field, name) : NULL;
    name = member && field->shape == SHAPE_RECORD ? member->key : name;
    g_autofree char *key = key_within(outer, name);
    json_set_number(reader->document->lines, key, (double)name_node->start_mark.line + 1);
    if (!member) {
        g_autoptr(GString) known = g_string_new(NULL);
        for (member = field->members; member->key; member++)
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", member->key);
        return refuse(reader, key, error, "there is no such key, only ", known->str);
    }
    if (json_get(mapping, name))
        return refuse(reader, key, error, "the key is there twice", "");
    Json *value =
        read_value(reader, member, yaml_document_get_node(reader->tree, pair->value), key, error);
    return value && json_set(mapping, name, value);
}

/* `node` is NULL for a mapping that is left out. */
static Json *read_mapping(const Reader *reader, const Field *field, const yaml_node_t *node,
                          const char *key, GError **error)
{
    if (node && node->type != YAML_MAPPING_NODE)
        return refuse(reader, key, error, "lines of the form `key: value` belong here", "");
    g_autoptr(Json) mapping = json_object();
    for (const yaml_node_pair_t *pair = node ? node->data.mapping.pairs.start : NULL;
         node && pair < node->data.mapping.pairs.top; pair++) {
        if (!read_pair(reader, field, pair, key, mapping, error))
            return NULL;
    }
    for (const Field *member = field->members; field->shape == SHAPE_RECORD && member->key;
         member++) {
        if (json_get(mapping, member->key))
            continue;
        g_autofree char *inner = key_within(key, member->key);
        Json *value = read_value(reader, member, NULL, inner, error);
        if (!value)
            return NULL;
        json_set(mapping, member->key, value);
    }
    return g_steal_pointer(&mapping);
}

/* The schema bounds the depth, whatever the file's aliases point to. */
static Json *read_value(const Reader *reader, const Field *field, const yaml_node_t *node,
                        const char *key, GError **error)
{
    node = node && !is_null(node) ? node : NULL;
    if (field->shape >= SHAPE_LIST) {
        g_autoptr(Json) value = field->shape != SHAPE_LIST
                                    ? read_mapping(reader, field, node, key, error)
                                : node ? read_list(reader, node, key, error)
                                       : json_array();
        if (value && json_length(value) < field->minimum)
            return refuse(reader, key, error, "it is missing or empty", "");
        return g_steal_pointer(&value);
    }
    if (!node && !field->fallback)
        return refuse(reader, key, error, "it is missing", "");
    if (node && !text_of(node))
        return refuse(reader, key, error, "it must be a single value", "");
    g_autofree char *text =
        node ? g_strdup(text_of(node)) : g_strndup(field->fallback, strcspn(field->fallback, "|"));
    return read_scalar(reader, field, text, key, error);
}

static bool parse(yaml_parser_t *parser, const char *path, const char *text, yaml_document_t *tree,
                  GError **error)
{
    if (yaml_parser_load(parser, tree))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return fail(error, FAULT_INVALID, "%s: %s; save it as UTF-8", path, parser->problem);
    size_t number = parser->problem_mark.line;
    g_auto(GStrv) lines = text_lines(text);
    const char *line = number < g_strv_length(lines) ? lines[number] : "";
    return fail(error, FAULT_INVALID, "%s:%zu: %s", path, number + 1,
                line[strspn(line, " ")] == '\t' ? "YAML is indented with spaces, not tabs"
                                                : parser->problem);
}

bool document_load(const char *path, const Field *members, Document *document, GError **error)
{
    *document = (Document){path, .lines = json_object()};
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, &size, NULL))
        return fail(error, FAULT_INVALID, "%s: there is no such file to read", path);
    if (size > DOCUMENT_MAX_BYTES)
        return fail(error, FAULT_INVALID, "%s: it is larger than %d bytes", path,
                    DOCUMENT_MAX_BYTES);

    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) tree = {0};
    g_auto(yaml_document_t) rest = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const guchar *)text, size);
    if (!parse(&parser, path, text, &tree, error) || !parse(&parser, path, text, &rest, error))
        return false;
    const yaml_node_t *second = yaml_document_get_root_node(&rest);
    if (second && !is_null(second))
        return fail(error, FAULT_INVALID, "%s:%zu: a second document starts here", path,
                    rest.start_mark.line + 1);

    Field root = {"", SHAPE_RECORD, .members = members};
    document->values = read_value(&(Reader){document, &tree}, &root,
                                  yaml_document_get_root_node(&tree), "", error);
    return document->values != NULL;
}

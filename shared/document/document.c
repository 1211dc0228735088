#include "document/document.h"

#include "base/text.h"

#include <string.h>
#include <yaml.h>

/* An alias repeats what it points to, so a small file can stand for a huge one. */
#define MAX_VALUES 10000
#define MAX_VALUE_BYTES (4 * (size_t)DOCUMENT_MAX_BYTES)

#define NO_BREAK_SPACE "\xC2\xA0"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

typedef struct {
    Document *document;
    yaml_document_t *tree;
    int values; /* those read so far */
    size_t bytes;
} Reader;

static Json *read_value(Reader *reader, const Field *field, const yaml_node_t *node,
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

/* Counts a node against the limits, and notes its line. */
static bool visit(Reader *reader, const yaml_node_t *node, const char *key, GError **error)
{
    json_set_number(reader->document->lines, key, (double)node->start_mark.line + 1);
    return (++reader->values <= MAX_VALUES && reader->bytes <= MAX_VALUE_BYTES) ||
           refuse(reader, key, error, "the file holds too much; the most values are ",
                  G_STRINGIFY(MAX_VALUES) ", and 1 MiB with all that aliases repeat");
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
    if (field->shape != SHAPE_CHOICE)
        return json_string(text);
    g_auto(GStrv) words = g_strsplit(field->fallback, "|", 0);
    int word = text_index((const char *const *)words, text);
    return word >= 0 ? json_string(words[word])
                     : refuse(reader, key, error, "it must be one of ", field->fallback);
}

static char *key_within(const char *outer, const char *name)
{
    return g_strdup_printf("%s%s%.200s", outer, *outer ? "." : "", name);
}

static Json *read_list(Reader *reader, const Field *field, const yaml_node_t *node, const char *key,
                       GError **error)
{
    const char *problem = field->members ? "it must be a list, with a `-` before each item"
                                         : "it must be a list of texts, such as [one, \"two\"]";
    const Field of_item = {"", field->members ? SHAPE_RECORD : SHAPE_WORD, "", field->members};
    if (node->type != YAML_SEQUENCE_NODE)
        return refuse(reader, key, error, problem, "");
    g_autoptr(Json) list = json_array();
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        const yaml_node_t *inner = yaml_document_get_node(reader->tree, *item);
        if (!field->members && !text_of(inner))
            return refuse(reader, key, error, problem,
                          inner->type == YAML_MAPPING_NODE ? "; one with `: ` in it needs quotes"
                                                           : "");
        g_autofree char *place =
            g_strdup_printf("%s.%td", key, item - node->data.sequence.items.start + 1);
        Json *value = visit(reader, inner, place, error)
                          ? read_value(reader, &of_item, inner, place, error)
                          : NULL;
        if (!value)
            return NULL;
        json_append(list, value);
    }
    return g_steal_pointer(&list);
}

static bool refuse_key(const Reader *reader, const Field *field, const char *name, const char *key,
                       GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const char *nearest = field->members->key;
    for (const Field *member = field->members; member->key; member++) {
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", member->key);
        if (text_distance(name, member->key) < text_distance(name, nearest))
            nearest = member->key;
    }
    g_string_append_printf(known, ". The nearest is %s.", nearest);
    return refuse(reader, key, error, "there is no such key, only ", known->str);
}

static const Field *member_named(const Field *field, const char *name)
{
    const Field *member = field->members;
    while (field->shape == SHAPE_RECORD && member->key &&
           g_ascii_strcasecmp(member->key, name) != 0)
        member++;
    return member->key ? member : NULL;
}

static bool read_pair(Reader *reader, const Field *field, const yaml_node_pair_t *pair,
                      const char *outer, Json *mapping, GError **error)
{
    const yaml_node_t *name_node = yaml_document_get_node(reader->tree, pair->key);
    const char *name = text_of(name_node) ? text_of(name_node) : "";
    const Field *member = *name ? member_named(field, name) : NULL;
    name = member && field->shape == SHAPE_RECORD ? member->key : name;
    g_autofree char *key = key_within(outer, name);
    reader->bytes += strlen(name);
    if (!visit(reader, name_node, key, error))
        return false;
    if (!member)
        return refuse_key(reader, field, name, key, error);
    if (json_get(mapping, name))
        return refuse(reader, key, error, "the key is there twice", "");
    Json *value =
        read_value(reader, member, yaml_document_get_node(reader->tree, pair->value), key, error);
    return value && json_set(mapping, name, value);
}

/* `node` is NULL for a mapping that is left out. */
static Json *read_mapping(Reader *reader, const Field *field, const yaml_node_t *node,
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
static Json *read_value(Reader *reader, const Field *field, const yaml_node_t *node,
                        const char *key, GError **error)
{
    node = node && (field->shape == SHAPE_WORD || !is_null(node)) ? node : NULL;
    if (field->shape >= SHAPE_LIST) {
        g_autoptr(Json) value = field->shape != SHAPE_LIST
                                    ? read_mapping(reader, field, node, key, error)
                                : node ? read_list(reader, field, node, key, error)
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
    reader->bytes += strlen(text);
    return read_scalar(reader, field, text, key, error);
}

static bool refuse_syntax(const yaml_parser_t *parser, const char *path, const char *text,
                          GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return fail(error, FAULT_INVALID, "%s: %s; save it as UTF-8", path, parser->problem);
    size_t number = parser->problem_mark.line;
    g_auto(GStrv) lines = text_lines(text);
    const char *line = number < g_strv_length(lines) ? lines[number] : "";
    bool is_alias =
        strstr(parser->problem, "alias") || (parser->context && strstr(parser->context, "alias"));
    /* Such a space ends no key, which shows only on the next line. */
    for (size_t i = number - (number > 0); i <= number && i < g_strv_length(lines); i++) {
        if (strstr(lines[i], NO_BREAK_SPACE))
            return fail(error, FAULT_INVALID, "%s:%zu: it has a no-break space; type a plain one",
                        path, i + 1);
    }
    if (g_str_has_prefix(line, "```"))
        return fail(error, FAULT_INVALID, "%s:%zu: Markdown's ``` is no YAML; delete the line",
                    path, number + 1);
    return fail(error, FAULT_INVALID, "%s:%zu: %s", path, number + 1,
                line[strspn(line, " ")] == '\t' ? "YAML is indented with spaces, not tabs"
                : is_alias                      ? "a text that starts with * needs quotes around it"
                                                : parser->problem);
}

static void start(yaml_parser_t *parser, const GString *text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const guchar *)text->str, text->len);
}

/* libyaml's time grows with the square of the depth. Mistakes are left to the real reading. */
static bool check_depth(const char *path, const GString *text, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    start(&parser, text);
    for (int depth = 0;;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event) || event.type == YAML_STREAM_END_EVENT)
            return true;
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        if (depth > DOCUMENT_MAX_DEPTH)
            return fail(error, FAULT_INVALID, "%s:%zu: it is nested more than %d deep", path,
                        event.start_mark.line + 1, DOCUMENT_MAX_DEPTH);
    }
}

bool document_parse(const char *path, const GString *text, const Field *members, Document *document,
                    GError **error)
{
    *document = (Document){path, .lines = json_object()};
    if (text->len > DOCUMENT_MAX_BYTES)
        return fail(error, FAULT_INVALID, "%s: it is larger than %d bytes", path,
                    DOCUMENT_MAX_BYTES);
    if (!check_depth(path, text, error))
        return false;

    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) tree = {0};
    g_auto(yaml_document_t) rest = {0};
    start(&parser, text);
    if (!yaml_parser_load(&parser, &tree) || !yaml_parser_load(&parser, &rest))
        return refuse_syntax(&parser, path, text->str, error);
    const yaml_node_t *second = yaml_document_get_root_node(&rest);
    if (second && !is_null(second))
        return fail(error, FAULT_INVALID, "%s:%zu: a second document starts here", path,
                    rest.start_mark.line + 1);

    Field root = {"", SHAPE_RECORD, .members = members};
    document->values = read_value(&(Reader){document, &tree}, &root,
                                  yaml_document_get_root_node(&tree), "", error);
    return document->values != NULL;
}

bool document_load(const char *path, const Field *members, Document *document, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &bytes, &size, NULL))
        return fail(error, FAULT_INVALID, "%s: there is no such file to read", path);
    return document_parse(path, &(GString){bytes, size}, members, document, error);
}

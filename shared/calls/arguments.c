/* Prints the values of a call: bytes, room, numbers, files, callbacks and objects. */
#include "calls/printer.h"

#include "calls/subclass.h"

#include <string.h>

/* A constant text up to this long stands in the call itself. */
#define MAX_INLINE_BYTES 32
#define MAX_WORDS 12 /* as harness_word_list */

extern const char embedded_choices_in[], embedded_field_in[], embedded_copy_in[],
    embedded_string_in[], embedded_block_in[], embedded_file_in[], embedded_exact_copy_in[],
    embedded_write_file_in[];

/* One value, and the parameter or field that gets it. */
typedef struct {
    Printer *printer;
    Emitter *file;
    Source *body;
    const Call *call;
    const char *label;
    const ApiParameter *parameter;
    const ApiType *type;
    const Value *value; /* may be NULL */
} Site;

static Site site_of(Printer *printer, const Call *call, const char *label,
                    const ApiParameter *parameter)
{
    return (Site){printer, printer->file, printer->scope->body, call,
                  label,   parameter,     &parameter->type,     call_value(call, label)};
}

void print_need_choices(Emitter *file)
{
    emit_helper(file, "harness_choice", embedded_choices_in);
}

static const char *new_name(const Site *site)
{
    return emit_name(site->file, site->printer->scope, site->label);
}

static bool is_overloaded(const Site *site)
{
    const ApiFunction *function = site->call->function;
    const GPtrArray *functions = site->file->api->functions;
    for (guint i = 0; site->file->is_cpp && function && i < functions->len; i++) {
        const ApiFunction *other = functions->pdata[i];
        if (other != function && g_str_equal(other->name, function->name))
            return true;
    }
    return false;
}

static const char *cast(const Site *site, const char *expression)
{
    return emit_text(site->file, "(%s)%s", site->type->spelling, expression);
}

/* Only the choice among overloads needs a cast. */
static const char *exactly(const Site *site, const char *expression)
{
    return is_overloaded(site) ? cast(site, expression) : expression;
}

static const char *null_of(const Site *site)
{
    if (!site->type->pointers)
        return site->file->is_cpp ? cast(site, "0") : "0";
    return site->file->is_cpp ? exactly(site, "nullptr") : "NULL";
}

static size_t size_of(const Value *value)
{
    return value->bytes ? g_bytes_get_size(value->bytes) : 0;
}

static const char *literal_of(const Site *site, size_t size)
{
    return emit_literal(site->file, size ? g_bytes_get_data(site->value->bytes, NULL) : "", size);
}

/* Declares a pointer to new memory. Only a program that runs to its end has to release it. */
static const char *allocate(const Site *site, const char *type, const char *allocation)
{
    const char *name = new_name(site);
    const Calls *calls = site->printer->calls;
    source_line(site->body, "%s = %s%s;", emit_declarator(site->file, type, name),
                site->file->is_cpp ? emit_text(site->file, "(%s)", type) : "", allocation);
    if (calls->has_ended && !(site->value->marks & MARK_TAKEN))
        source_defer(site->body, "free(%s%s);", site->type->is_const ? "(void *)" : "", name);
    return name;
}

static Buffer declare_class(const Site *site, Buffer bytes, const char *copy)
{
    const ApiType *type = site->type;
    const char *class = type->pointers ? type->pointee : type->spelling;
    if (type->kind == KIND_VIEW)
        bytes.data = allocate(site, "void *", copy);
    const char *name = new_name(site);
    bool is_text = strstr(type->base, "string") && site->value->part == NO_PART;
    const char *data = is_text && type->kind != KIND_VIEW
                           ? bytes.data
                           : emit_text(site->file, "(%s::value_type *)%s", class, bytes.data);
    if (type->kind == KIND_VIEW || is_text) {
        source_line(site->body, "%s %s(%s, %s);", class, name, data, bytes.size);
    } else {
        const char *first = emit_name(site->file, site->printer->scope, "first");
        source_line(site->body, "auto *%s = %s;", first, data);
        source_line(site->body, "%s %s(%s, %s + %s);", class, name, first, first, bytes.size);
    }
    return (Buffer){emit_text(site->file, "%s%s", type->pointers ? "&" : "", name), bytes.size};
}

/* The value's number says into how many spans its bytes are cut. */
static Buffer declare_spans(const Site *site, ApiSpan span)
{
    Emitter *file = site->file;
    size_t size = size_of(site->value);
    size_t count = (size_t)CLAMP(site->value->number, 1, MAX_SPANS);
    const char *data = size ? g_bytes_get_data(site->value->bytes, NULL) : "";
    const char *name = new_name(site);
    source_line(site->body, "%s %s[%zu];", site->type->pointee, name, count);
    for (size_t i = 0; i < count; i++) {
        size_t start = size * i / count, length = size * (i + 1) / count - start;
        source_line(site->body, "%s[%zu].%s = (%s)%s(%s, %zu);", name, i, span.bytes->name,
                    span.bytes->type.spelling,
                    emit_helper(file, "exact_copy", embedded_exact_copy_in),
                    emit_literal(file, data + start, length), length);
        source_line(site->body, "%s[%zu].%s = %zu;", name, i, span.length->name, length);
        if (site->printer->calls->has_ended)
            source_defer(site->body, "free((void *)%s[%zu].%s);", name, i, span.bytes->name);
    }
    return (Buffer){name, emit_text(file, "%zu", count)};
}

static Buffer declare_words(const Site *site)
{
    Emitter *file = site->file;
    size_t size = size_of(site->value);
    g_autofree char *text = g_strndup(size ? g_bytes_get_data(site->value->bytes, NULL) : "", size);
    g_auto(GStrv) words = *text ? g_strsplit(text, " ", -1) : g_strdupv((char *[]){"", NULL});
    guint count = MIN(g_strv_length(words), MAX_WORDS);
    const char *name = new_name(site);
    source_line(site->body, "char *%s[%u] = {0};", name, count + 1);
    for (guint i = 0; i < count; i++) {
        source_line(site->body, "%s[%u] = (char *)%s(%s, %zu);", name, i,
                    emit_helper(file, "exact_copy", embedded_exact_copy_in),
                    emit_literal(file, words[i], strlen(words[i])), strlen(words[i]) + 1);
        if (site->printer->calls->has_ended)
            source_defer(site->body, "free(%s[%u]);", name, i);
    }
    return (Buffer){cast(site, name), emit_text(file, "%u", count)};
}

static Buffer declare_wide(const Site *site)
{
    const char *literal = literal_of(site, size_of(site->value));
    if (!site->printer->style.copies_bytes)
        return (Buffer){emit_text(site->file, "L%s", literal), "0"};
    const char *copy = emit_text(site->file, "%s(%s)", emit_wide_copy(site->file), literal);
    return (Buffer){allocate(site, site->type->spelling, copy), "0"};
}

static Buffer declare_closed(const Site *site)
{
    Emitter *file = site->file;
    const ApiType *type = site->type;
    ApiSpan span = api_span(api_record(file->api, type->base));
    if (span.bytes)
        return declare_spans(site, span);
    if (api_is_word_list(type))
        return declare_words(site);
    if (api_is_wide(type))
        return declare_wide(site);
    size_t size = size_of(site->value);
    Buffer bytes = {literal_of(site, size), emit_text(file, "%zu", size)};
    if (type->kind == KIND_STREAM) {
        const char *name = new_name(site);
        emit_need_header(site->file, "sstream");
        source_line(site->body, "std::istringstream %s(std::string(%s, %zu));", name, bytes.data,
                    size);
        return (Buffer){emit_text(file, "%s%s", type->is_reference ? "" : "&", name), bytes.size};
    }
    bool needs_copy = site->printer->style.copies_bytes || site->value->marks & MARK_TAKEN ||
                      !type->is_const || type->kind == KIND_VIEW;
    const char *copy = needs_copy && type->kind != KIND_CONTAINER
                           ? emit_text(file, "%s(%s, %zu)",
                                       emit_helper(file, "exact_copy", embedded_exact_copy_in),
                                       bytes.data, size + !!(site->value->marks & MARK_TERMINATED))
                           : NULL;
    if (api_is_text_class(type))
        return declare_class(site, bytes, copy);
    if (copy)
        return (Buffer){allocate(site, type->spelling, copy), bytes.size};
    if (type->kind != KIND_CHAR && type->kind != KIND_VOID)
        bytes.data = cast(site, bytes.data);
    if (size <= MAX_INLINE_BYTES && site->parameter->partner == API_NO_PARTNER)
        return bytes;
    const char *name = new_name(site);
    source_line(site->body, "%s = %s;", emit_declarator(file, type->spelling, name), bytes.data);
    return (Buffer){name, bytes.size};
}

static Buffer declare_open(const Site *site, const char *part)
{
    Emitter *file = site->file;
    const ApiType *type = site->type;
    Buffer bytes = {emit_text(file, "%s.data", part), emit_text(file, "%s.size", part)};
    if (site->value->marks & MARK_TERMINATED) {
        const char *helper = emit_helper(file, "harness_string", embedded_string_in);
        if (api_is_wide(type)) {
            const char *text = allocate(site, "char *", emit_text(file, "%s(%s)", helper, part));
            const char *wide = emit_text(file, "%s(%s)", emit_wide_copy(file), text);
            return (Buffer){allocate(site, type->spelling, wide), "0"};
        }
        bytes.data = allocate(site, type->spelling, emit_text(file, "%s(%s)", helper, part));
        bytes.size = emit_text(file, "strlen(%s%s)",
                               type->kind == KIND_CHAR ? "" : "(const char *)", bytes.data);
        return bytes;
    }
    if (type->extent) {
        const char *helper = emit_helper(file, "harness_block", embedded_block_in);
        const char *block = emit_text(file, "%s(%s, %d)", helper, part, type->extent);
        bytes.data = allocate(site, type->spelling, block);
        /* Constant characters of a stated number are a word, with room for its terminator. */
        if (type->kind == KIND_CHAR && type->is_const)
            source_line(site->body, "((char *)%s)[%d] = 0;", bytes.data, type->extent - 1);
        return bytes;
    }
    const char *copy =
        type->kind == KIND_CONTAINER
            ? NULL
            : emit_text(file, "%s(%s)", emit_helper(file, "harness_copy", embedded_copy_in), part);
    return api_is_text_class(type) ? declare_class(site, bytes, copy)
                                   : (Buffer){allocate(site, type->spelling, copy), bytes.size};
}

const ApiField *printer_field(const Printer *printer, const char *record, const char *name)
{
    const ApiRecord *found = api_record(printer->file->api, record);
    for (guint i = 0; found && i < found->fields->len; i++) {
        const ApiField *field = found->fields->pdata[i];
        if (g_str_equal(field->name, name))
            return field;
    }
    return NULL;
}

/* Every value of a plan that the input gives, with the HarnessBytes that it comes from. */
static GPtrArray *cut_parts(Printer *printer, GArray *sites)
{
    GPtrArray *parts = g_ptr_array_new();
    Source *body = printer->scope->body;
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        const char *part = "input";
        if (site->value->part > 0) {
            part = emit_name(site->file, printer->scope,
                             emit_text(site->file, "%s_field", site->label));
            source_line(body, "HarnessBytes %s = %s(&input);", part,
                        emit_helper(site->file, "harness_cut_field", embedded_field_in));
        }
        g_ptr_array_add(parts, (char *)part);
    }
    for (guint i = 0; i < sites->len; i++) {
        const Value *value = g_array_index(sites, Site, i).value;
        if (value->part != NO_PART && value->most)
            source_line(body, "if (%s.size > %u)\n\treturn;", (char *)parts->pdata[i], value->most);
        if (value->part != NO_PART && value->marks & MARK_NOT_EMPTY)
            source_line(body, "if (%s.size == 0)\n\treturn;", (char *)parts->pdata[i]);
    }
    return parts;
}

void arguments_declare_bytes(Printer *printer)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(Site));
    for (guint i = 0; i < printer->calls->calls->len; i++) {
        const Call *call = calls_at(printer->calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            const ApiParameter *parameter = call_parameter(call, value->label);
            if (parameter && value->form == VALUE_BYTES) {
                Site site = site_of(printer, call, value->label, parameter);
                g_array_append_val(sites, site);
            }
        }
    }
    g_autoptr(GPtrArray) parts = cut_parts(printer, sites);
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        Buffer buffer = site->value->part == NO_PART ? declare_closed(site)
                                                     : declare_open(site, parts->pdata[i]);
        g_hash_table_insert(printer->buffers, (void *)site->value,
                            g_memdup2(&buffer, sizeof buffer));
    }
}

const char *printer_choice(Printer *printer, OpenChoice choice)
{
    Emitter *file = printer->file;
    print_need_choices(file);
    const char *number =
        emit_text(file, "harness_choice(choices, %u, %u)", choice.offset, choice.width);
    if (choice.kind == CHOICE_MASK)
        return emit_text(file, "%s & 0x%x", number, choice.limit);
    if (choice.limit != 1U << 8 * MIN(choice.width, 3))
        number = emit_text(file, "%s %% %u", number, choice.limit);
    return choice.kind == CHOICE_ABOVE  ? emit_text(file, "1 + %s", number)
           : choice.kind == CHOICE_DOWN ? emit_text(file, "%u - %s", choice.limit, number)
                                        : number;
}

static Buffer declare_room(const Site *site)
{
    Emitter *file = site->file;
    const Value *value = site->value;
    const ApiType *type = site->type;
    const char *count = emit_text(file, "%" G_GINT64_FORMAT, value->number);
    if (value->choice.kind) {
        count = emit_name(file, site->printer->scope, "capacity");
        source_line(site->body, "size_t %s = %s;", count,
                    printer_choice(site->printer, value->choice));
    }
    const char *unit =
        type->size > 1 || type->pointers > 1 ? emit_text(file, "sizeof(%s)", type->pointee) : "1";
    const char *name =
        allocate(site, type->spelling, emit_text(file, "calloc(%s, %s)", count, unit));
    bool is_word = type->extent && type->kind == KIND_CHAR && type->is_const;
    size_t size = is_word ? MIN(size_of(value), (size_t)type->extent - 1) : size_of(value);
    if (size)
        source_line(site->body, "memcpy((void *)%s, %s, %zu);", name, literal_of(site, size), size);
    return (Buffer){name, count};
}

/* An enumerator, or several of single bits; or NULL. */
static const char *enumerators_of(const Site *site, gint64 number)
{
    const ApiEnum *enumeration = api_enum(site->file->api, site->type->base);
    g_autoptr(GString) bits = g_string_new(NULL);
    gint64 left = number;
    for (guint i = 0; enumeration && i < enumeration->constants->len; i++) {
        const ApiConstant *constant = enumeration->constants->pdata[i];
        gint64 bit = constant->value;
        if (bit == number)
            return constant->name;
        if (bit > 0 && !(bit & (bit - 1)) && left & bit) {
            g_string_append_printf(bits, "%s%s", bits->len ? " | " : "", constant->name);
            left &= ~bit;
        }
    }
    return bits->len && !left ? cast(site, emit_text(site->file, "(%s)", bits->str)) : NULL;
}

static const char *open_number(const Site *site)
{
    Emitter *file = site->file;
    const char *name = new_name(site);
    const char *number = printer_choice(site->printer, site->value->choice);
    if (site->value->choice.kind == CHOICE_ENUMERATOR) {
        g_autoptr(GPtrArray) constants = emit_enumerators(api_enum(file->api, site->type->base));
        g_autoptr(GString) list = g_string_new(NULL);
        for (guint i = 0; i < constants->len; i++)
            g_string_append_printf(list, "%s%s", i ? ", " : "",
                                   ((const ApiConstant *)constants->pdata[i])->name);
        const char *table =
            emit_name(file, site->printer->scope, emit_text(file, "%s_values", name));
        source_line(site->body, "static const %s %s[] = {%s};", site->type->spelling, table,
                    list->str);
        number = emit_text(file, "%s[%s]", table, number);
    } else if (site->type->kind == KIND_ENUM) {
        number = cast(site, emit_text(file, "(%s)", number));
    }
    source_line(site->body, "%s %s = %s;", site->type->spelling, name, number);
    return name;
}

static const char *number_of(const Site *site)
{
    const Value *value = site->value;
    const GPtrArray *usual = site->parameter->values;
    if (value->choice.kind)
        return open_number(site);
    if (site->type->kind == KIND_BOOL && site->file->is_cpp)
        return value->number ? "true" : "false";
    const char *name = site->type->kind == KIND_ENUM ? enumerators_of(site, value->number) : NULL;
    if (name)
        return name;
    bool is_flags = site->parameter->role == ROLE_FLAGS && value->number > 9;
    const char *text =
        site->type->kind != KIND_ENUM && usual && (guint)value->usual < usual->len
            ? usual->pdata[value->usual]
            : emit_text(site->file, is_flags ? "0x%" G_GINT64_MODIFIER "x" : "%" G_GINT64_FORMAT,
                        value->number);
    return site->type->kind == KIND_ENUM ? cast(site, text) : exactly(site, text);
}

/* In a harness: a temporary file with the input, or an empty one. It lasts as long as the block. */
static const char *temporary_file(const Site *site)
{
    emit_need_header(site->file, "stdio.h");
    const char *name = emit_name(site->file, site->printer->scope, "file");
    const char *bytes = "input";
    if (site->value->part == NO_PART) {
        bytes = emit_name(site->file, site->printer->scope, "nothing");
        source_line(site->body, "HarnessBytes %s = {NULL, 0};", bytes);
    }
    source_line(site->body, "FILE *%s = %s(%s);", name,
                emit_helper(site->file, "harness_file", embedded_file_in), bytes);
    source_defer(site->body, "fclose(%s);", name);
    return name;
}

static const char *open_file(const Site *site)
{
    const char *file = temporary_file(site);
    if (site->parameter->role == ROLE_DESCRIPTOR)
        return emit_text(site->file, "fileno(%s)", file);
    if (site->parameter->role == ROLE_STREAM)
        return emit_text(site->file, "%s%s", site->type->is_reference ? "*" : "", file);
    const char *path = new_name(site);
    source_line(site->body, "char %s[32];", path);
    source_line(site->body, "snprintf(%s, sizeof %s, \"/proc/self/fd/%%d\", fileno(%s));", path,
                path, file);
    if (api_is_wide(site->type))
        return allocate(site, site->type->spelling,
                        emit_text(site->file, "%s(%s)", emit_wide_copy(site->file), path));
    return site->type->kind == KIND_CHAR ? path : cast(site, path);
}

static const char *file_of(const Site *site)
{
    Emitter *file = site->file;
    if (site->printer->is_harness)
        return open_file(site);
    const char *path = emit_text(file, "\"input%" G_GINT64_FORMAT "\"", site->value->number);
    size_t size = size_of(site->value);
    emit_need_header(site->file, "stdio.h");
    if (site->value->bytes)
        source_line(site->body, "%s(%s, %s, %zu);",
                    emit_helper(file, "write_file", embedded_write_file_in), path,
                    literal_of(site, size), size);
    if (site->parameter->role == ROLE_DESCRIPTOR) {
        emit_need_header(site->file, "fcntl.h");
        return emit_text(file, "open(%s, O_RDWR)", path);
    }
    if (site->parameter->role == ROLE_STREAM)
        return emit_text(file, "%sfopen(%s, \"r+\")", site->type->is_reference ? "*" : "", path);
    if (api_is_wide(site->type))
        return cast(site, emit_text(file, "L%s", path));
    return site->type->kind == KIND_CHAR && site->type->is_const ? path : cast(site, path);
}

static const char *stub_of(const Site *site, StubDuty duty)
{
    const Value *value = site->value;
    StubStyle style = {site->printer->style.callbacks_print ? STUB_PRINTING : STUB_ALONE,
                       value ? (guint32)value->number : 0, duty};
    if (value && value->part == 0)
        source_line(site->body, "%s", stub_supply(site->file, "input.data", "input.size"));
    else if (value && value->bytes)
        source_line(site->body, "%s",
                    stub_supply(site->file, literal_of(site, size_of(value)),
                                emit_text(site->file, "%zu", size_of(value))));
    return stub_write(site->file, site->type, site->label, style);
}

static const char *callback_of(const Site *site)
{
    const char *name = site->value->function;
    const ApiFunction *delegate = name ? api_function(site->file->api, name) : NULL;
    if (site->type->parts->len != site->type->signature->len || !site->type->parts->len) {
        site->printer->has_gap = true;
        return "NULL";
    }
    if (delegate && api_delegate_context(site->type, delegate))
        return stub_write_delegate(site->file, site->type, delegate);
    return delegate ? name : stub_of(site, callback_duty(site->parameter));
}

const char *arguments_subclass(Printer *printer, const Call *call, const ApiRecord *record)
{
    g_autoptr(GPtrArray) stubs = g_ptr_array_new();
    for (guint i = 0; i < record->methods->len; i++) {
        const ApiField *method = record->methods->pdata[i];
        ApiParameter parameter = {method->name, method->type};
        Site site = site_of(printer, call, method->name, &parameter);
        g_ptr_array_add(stubs, (char *)stub_of(&site, subclass_duty(record, method)));
    }
    return subclass_write(printer->file, record, stubs);
}

static const char *object_of(const Site *site)
{
    const Variable *object = printer_variable(site->printer, site->value->number);
    if (!object)
        return "NULL";
    const char *expression = printer_with_pointers(site->printer, object, site->type->pointers);
    bool drops_const = object->is_const && !site->type->is_const && site->type->pointers;
    return drops_const ? cast(site, expression) : expression;
}

/* A variable for the function to set. */
static const char *blank_of(const Site *site, const char **range)
{
    const ApiType *type = site->type;
    bool is_direct = type->is_reference || !type->pointers;
    Variable blank = {new_name(site), type->pointers - !is_direct, false, type->base};
    blank.is_const = type->is_const && blank.pointers;
    const char *zero = blank.pointers ? " = NULL" : type->kind == KIND_RECORD ? " = {0}" : " = 0";
    source_line(site->body, "%s%s;",
                emit_declarator(site->file, is_direct ? type->spelling : type->pointee, blank.name),
                site->file->is_cpp ? "{}" : zero);
    printer_declare(site->printer, call_product(site->call, site->label), blank);
    if (g_str_has_prefix(type->base, "std::"))
        *range = blank.name;
    return printer_with_pointers(site->printer, &blank, type->pointers);
}

static Buffer buffer_of(const Site *site)
{
    const Value *value = site->value;
    const Buffer *known = g_hash_table_lookup(site->printer->buffers, value);
    if (known)
        return *known;
    Buffer buffer = value->form == VALUE_ROOM ? declare_room(site) : declare_closed(site);
    g_hash_table_insert(site->printer->buffers, (void *)value, g_memdup2(&buffer, sizeof buffer));
    return buffer;
}

static bool is_buffer(const Value *value)
{
    return value && (value->form == VALUE_BYTES || value->form == VALUE_ROOM);
}

/* The length, or the end, of its partner. */
static const char *extent_of(const Site *site)
{
    const ApiFunction *function = site->call->function;
    int partner = site->parameter->partner;
    Site other = partner == API_NO_PARTNER
                     ? *site
                     : site_of(site->printer, site->call, call_label(function, partner),
                               api_parameter(function, partner));
    Buffer buffer = is_buffer(other.value) ? buffer_of(&other) : (Buffer){NULL, "0"};
    if (site->parameter->role == ROLE_END)
        return buffer.data ? emit_text(site->file, "%s + %s", buffer.data, buffer.size)
                           : null_of(site);
    if (!site->type->pointers && !site->type->is_reference)
        return exactly(site, buffer.size);
    const char *name = new_name(site);
    source_line(site->body, "%s %s = %s;",
                site->type->pointers ? site->type->pointee : site->type->spelling, name,
                buffer.size);
    return emit_text(site->file, "%s%s", site->type->pointers ? "&" : "", name);
}

static const char *told_value(const Site *site)
{
    char real[G_ASCII_DTOSTR_BUF_SIZE];
    switch (site->value->form) {
    case VALUE_OBJECT:
        return object_of(site);
    case VALUE_BYTES:
    case VALUE_ROOM:
        return emit_text(site->file, "%s%s", site->parameter->role == ROLE_FORMAT ? "\"%s\", " : "",
                         buffer_of(site).data);
    case VALUE_FILE:
        return file_of(site);
    case VALUE_NUMBER:
        return number_of(site);
    case VALUE_REAL:
        g_ascii_dtostr(real, sizeof real, site->value->real);
        return cast(site, real);
    case VALUE_CALLBACK:
        return callback_of(site);
    default:
        return null_of(site);
    }
}

static const char *value_by_role(const Site *site, const char **range)
{
    switch (site->parameter->role) {
    case ROLE_LENGTH:
    case ROLE_END:
        return extent_of(site);
    case ROLE_RESULT:
        return blank_of(site, range);
    case ROLE_CONSTANT:
        return site->parameter->values->pdata[0];
    case ROLE_COUNT:
        return exactly(site, "1");
    case ROLE_CONTEXT:
        return site->parameter->uses & USE_ASSERTED ? cast(site, "\"\"") : null_of(site);
    case ROLE_STREAM: {
        const char *name = new_name(site);
        emit_need_header(site->file, "sstream");
        source_line(site->body, "std::ostringstream %s;", name);
        return emit_text(site->file, "%s%s", site->type->is_reference ? "" : "&", name);
    }
    default:
        site->printer->has_gap = true;
        return "0";
    }
}

const char *arguments_list(Printer *printer, const Call *call, const char **range)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *expression = "";
    memset((void *)printer->arguments, 0, sizeof printer->arguments);
    printer->has_gap |= (int)strlen(call->shape) < api_arity(call->function);
    for (int i = 0;
         i < api_arity(call->function) && call->shape[i] && call->shape[i] != SHAPE_DEFAULT; i++) {
        Site site =
            site_of(printer, call, call_label(call->function, i), api_parameter(call->function, i));
        if (call->shape[i] == SHAPE_NULL)
            expression = null_of(&site);
        else if (call->shape[i] == SHAPE_BLANK)
            expression = blank_of(&site, range);
        else if (call->shape[i] == SHAPE_PAST)
            expression = emit_text(printer->file, "%s + 1", expression);
        else if (site.value && site.value->form != VALUE_UNTOLD)
            expression = told_value(&site);
        else
            expression = value_by_role(&site, range);
        g_string_append_printf(list, "%s%s", i ? ", " : "", expression);
        printer->arguments[i] = expression;
    }
    return emit_text(printer->file, "%s", list->str);
}

void arguments_set_fields(Printer *printer, const Call *call, const Variable *object)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        const ApiField *field = printer_field(printer, object->record, value->label);
        bool is_zero = value->form == VALUE_NULL || (value->form == VALUE_NUMBER && !value->number);
        if (!field || call_parameter(call, value->label) || value->form == VALUE_UNTOLD ||
            value->form == VALUE_OBJECT || (is_zero && call->act == ACT_MAKE))
            continue;
        ApiParameter parameter = {field->name, field->type, .partner = API_NO_PARTNER};
        Site site = site_of(printer, call, field->name, &parameter);
        const char *expression = told_value(&site);
        source_line(site.body, "%s%s = %s;", printer_member_of(printer, object), field->name,
                    expression);
    }
}

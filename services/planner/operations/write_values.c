/* Writes the arguments that are no objects, and what becomes of everything that a call gives. */
#include "planner/operations/writing.h"

#include "apimodel/expression.h"
#include "apimodel/name.h"
#include "contract/sizer.h"
#include "planner/mining/lexer.h"
#include "planner/operations/write.h"

#include <string.h>

#define MAX_ELEMENTS 9
#define MAX_SIZED_ROOM "1 << 20"

GStrv operations_labels(const Operation *operation)
{
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    g_strv_builder_add(labels, "result");
    if (operation->deed != DEED_CALL || operation->function->form == FORM_METHOD)
        g_strv_builder_add(labels, "this");
    for (int i = 0; operation->deed == DEED_CALL && i < api_arity(operation->function); i++)
        g_strv_builder_add(labels, call_label(operation->function, i));
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const ObjectType *type = operation->slots[i].type;
        if (type && type->input.pointer)
            g_strv_builder_add(labels, type->input.pointer->name);
        for (guint j = 0; type && operation->sets_fields && j < type->record->fields->len; j++)
            g_strv_builder_add(labels, ((const ApiField *)type->record->fields->pdata[j])->name);
    }
    return g_strv_builder_end(labels);
}

static const char *variable(Writing *writing, const char *wish)
{
    return emit_name(&writing->writer->file, &writing->scope, wish);
}

static const char *declarator(Writing *writing, const char *type, const char *name)
{
    return emit_declarator(&writing->writer->file, type, name);
}

const char *write_number(Writing *writing, const char *name, const ApiParameter *number,
                         unsigned traits)
{
    Writer *writer = writing->writer;
    Emitter *file = &writer->file;
    const ApiType *type = &number->type;
    const char *table = NULL;
    if (type->kind == KIND_REAL)
        return emit_text(file, "harness_real(\"%s\")", name);
    if (number->role == ROLE_FLAGS && number->mask)
        return emit_text(file, "harness_flags(\"%s\", %s, 0x%x)", name,
                         write_traits(writer, traits), number->mask);
    if (type->kind == KIND_ENUM) {
        table = write_enumerators(writer, type->base);
        traits = TRAIT_ZERO;
    } else if (number->role == ROLE_CHOICE) {
        return emit_text(file, "harness_flags(\"%s\", HARNESS_CHECKED, 1)", name);
    } else if (number->values && number->values->len && !(traits & TRAIT_ZERO)) {
        table = variable(writing, emit_text(file, "%s_values", name));
        write_table(file, writing->scope.body, table, number->values);
        if (!(number->uses & (USE_ASSERTED | USE_DIVISOR)))
            return emit_text(file, "harness_near(\"%s\", %s, %s, HARNESS_COUNT(%s))", name,
                             write_traits(writer, traits), table, table);
    }
    if (table)
        return emit_text(file, "harness_among(\"%s\", %s, HARNESS_COUNT(%s))", name, table, table);
    return emit_text(file, "harness_number(\"%s\", %s)", name, write_traits(writer, traits));
}

/* One parameter of the call that is being written. */
typedef struct {
    Writing *writing;
    Emitter *file;
    Source *body;
    const Operation *operation;
    const ApiParameter *parameter;
    const ApiType *type;
    const Slot *slot;
    const char *label;
    const char *name;
    const char **value;
} Site;

/* Sets the value of the buffer's partner. Returns the length that is there after the call. */
static const char *write_size(const Site *site, const char *start, const char *count)
{
    int partner = site->parameter->partner;
    if (partner == API_NO_PARTNER)
        return NULL;
    const ApiParameter *size = api_parameter(site->operation->function, partner);
    const char **value = &site->writing->values[partner];
    if (size->role == ROLE_END) {
        *value = emit_text(site->file, "(%s)(%s + %s)", size->type.spelling, start, count);
        return NULL;
    }
    if (!size->type.pointers && !size->type.is_reference) {
        *value = g_str_equal(size->type.spelling, "size_t")
                     ? count
                     : emit_text(site->file, "(%s)%s", size->type.spelling, count);
        return NULL;
    }
    const char *number = size->type.pointers ? size->type.pointee : size->type.spelling;
    const char *name = variable(site->writing, *size->name ? size->name : "size");
    source_line(site->body, "%s *%s = (%s *)harness_room(sizeof *%s);", number, name, number, name);
    source_line(site->body, "*%s = (%s)%s;", name, number, count);
    *value = size->type.pointers ? name : emit_text(site->file, "*%s", name);
    return emit_text(site->file, "*%s", name);
}

static const char *usual_texts(const Site *site)
{
    const GPtrArray *texts = site->parameter->texts;
    if (!texts->len || site->slot->traits & TRAIT_DOCUMENT)
        return "NULL";
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++) {
        /* Escaped anew, since nothing vouches for the model, and so that no line breaks in it. */
        g_autoptr(GString) plain = g_string_new(NULL);
        lexer_unescape(plain, texts->pdata[i], strlen(texts->pdata[i]));
        g_string_append_printf(list, "%s, ",
                               emit_literal(site->file, plain->str, strlen(plain->str)));
    }
    const char *table = variable(site->writing, emit_text(site->file, "usual_%s", site->name));
    source_line(site->body, "static const char *const %s[] = {%sNULL};", table, list->str);
    return table;
}

/* The expression for a C++ string, vector or view of these bytes. */
static const char *as_class(const Site *site, const char *bytes)
{
    const ApiType *type = site->type;
    const char *plain = type->pointers ? type->pointee : type->spelling;
    return emit_text(site->file, "%sharness_%s<%s>(%s)", type->pointers ? "&" : "",
                     type->kind == KIND_VIEW ? "view" : "container", plain, bytes);
}

static const char *as_wide(const Site *site, const char *text)
{
    return emit_text(site->file, "(%s)harness_lend(%s((const char *)%s), free)",
                     site->type->spelling, emit_wide_copy(site->file), text);
}

static void write_input(const Site *site)
{
    const ApiType *type = site->type;
    /* Constant characters of a stated number are a word, with room for its terminator. */
    if (type->extent && type->kind == KIND_CHAR && type->is_const && type->pointers == 1 &&
        site->parameter->role != ROLE_STRING) {
        source_line(site->body, "char *%s = (char *)harness_elements(\"%s\", %d, 1);", site->name,
                    site->label, type->extent);
        source_line(site->body, "%s[%d] = 0;", site->name, type->extent - 1);
        *site->value = emit_text(site->file, "(%s)%s", type->spelling, site->name);
        return;
    }
    if (type->extent && site->parameter->role != ROLE_STRING) {
        *site->value = emit_text(site->file, "(%s)%s", type->spelling, site->name);
        source_line(site->body, "void *%s = harness_elements(\"%s\", %d, 1);", site->name,
                    site->label, type->extent);
        return;
    }
    bool is_class = api_is_text_class(type);
    unsigned traits = site->slot->traits & (is_class ? TRAIT_DOCUMENT : ~0U);
    const char *usual = usual_texts(site);
    source_line(site->body, "HarnessBytes %s = harness_bytes(\"%s\", %s, %s);", site->name,
                site->label, write_traits(site->writing->writer, traits), usual);
    const char *data = emit_text(site->file, "%s.data", site->name);
    *site->value = is_class            ? as_class(site, site->name)
                   : api_is_wide(type) ? as_wide(site, data)
                                       : emit_text(site->file, "(%s)%s", type->spelling, data);
    write_size(site, data, emit_text(site->file, "%s.size", site->name));
}

/* Bytes are cut into a few spans, each of which has memory of its own. */
static void write_spans(const Site *site, ApiSpan span)
{
    Source *body = site->body;
    const char *name = site->name, *element = site->type->pointee;
    const char *whole = variable(site->writing, emit_text(site->file, "%s_bytes", name));
    const char *count = variable(site->writing, emit_text(site->file, "%s_count", name));
    const char *at = variable(site->writing, "at"), *start = variable(site->writing, "start");
    const char *length = variable(site->writing, "length");
    source_line(body, "HarnessBytes %s = harness_bytes(\"%s\", %s, NULL);", whole, site->label,
                write_traits(site->writing->writer, site->slot->traits & TRAIT_DOCUMENT));
    source_line(body, "size_t %s = 1 + harness_index(%d);", count, MAX_SPANS);
    source_line(body, "harness_tell(\"%s\", \"bytes\", (long long)%s, \"\", &%s);", site->label,
                count, whole);
    source_line(body, "%s *%s = (%s *)harness_room(%s * sizeof *%s);", element, name, element,
                count, name);
    source_line(body, "for (size_t %s = 0; %s.data && %s < %s; %s++) {", at, whole, at, count, at);
    source_line(body, "size_t %s = %s.size * %s / %s;", start, whole, at, count);
    source_line(body, "size_t %s = %s.size * (%s + 1) / %s - %s;", length, whole, at, count, start);
    source_line(body, "%s[%s].%s = (%s)memcpy(harness_room(%s), %s.data + %s, %s);", name, at,
                span.bytes->name, span.bytes->type.spelling, length, whole, start, length);
    source_line(body, "%s[%s].%s = (%s)%s;\n}", name, at, span.length->name,
                span.length->type.spelling, length);
    *site->value = name;
    write_size(site, name, count);
}

static void write_words(const Site *site)
{
    const char *count = variable(site->writing, emit_text(site->file, "%s_count", site->name));
    source_line(site->body, "size_t %s = 0;", count);
    source_line(site->body, "char **%s = harness_word_list(\"%s\", %s, &%s);", site->name,
                site->label,
                write_traits(site->writing->writer, site->slot->traits & TRAIT_DOCUMENT), count);
    *site->value = emit_text(site->file, "(%s)%s", site->type->spelling, site->name);
    write_size(site, site->name, count);
}

/* Asks the library how much room the input needs. No call is made if that fails or is too much. */
static void write_needed_size(const Site *site, const char *count)
{
    Emitter *file = site->file;
    const ApiFunction *function = site->operation->function, *sizer = site->slot->sizer;
    int length = sizer_input(function)->partner;
    const char *bytes = site->writing->values[api_parameter(function, length)->partner];
    const char *size = site->writing->values[length];
    const ApiParameter *output = sizer_output(sizer);
    const char *first = api_parameter(sizer, 0)->type.spelling;
    const char *arguments = api_arity(sizer) == 1
                                ? emit_text(file, "(%s)%s", first, size)
                                : emit_text(file, "(%s)%s, (%s)%s", first, bytes,
                                            api_parameter(sizer, 1)->type.spelling, size);
    file->includes = MAX(file->includes, sizer->include);
    source_line(site->body, "if (!%s)\n\treturn;", bytes);
    if (output) {
        const char *needed = variable(site->writing, "needed");
        source_line(site->body, "%s %s = (%s)-1;", output->type.pointee, needed,
                    output->type.pointee);
        const char *call = emit_text(file, "%s(%s, &%s)", sizer->name, arguments, needed);
        if (sizer->success == SUCCESS_UNKNOWN)
            source_line(site->body, "(void)%s;", call);
        else
            source_line(site->body, "if (%s%s)\n\treturn;",
                        sizer->success == SUCCESS_ZERO ? "" : "!", call);
        source_line(site->body, "size_t %s = (size_t)%s;", count, needed);
    } else {
        source_line(site->body, "size_t %s = (size_t)%s(%s);", count, sizer->name, arguments);
    }
    source_line(site->body, "if (%s > " MAX_SIZED_ROOM ")\n\treturn;", count);
}

/* No encoding makes more of its input. An overrun of this room is only ever `possible`. */
static void write_ample_size(const Site *site, const char *count)
{
    const ApiFunction *function = site->operation->function;
    int length = api_parameter(function, site->slot->converts->partner)->partner;
    source_line(site->body, "size_t %s = 1024 + 8 * (size_t)%s;", count,
                site->writing->values[length]);
}

/* The number that the call leaves in the parameter after its room, if it does. */
static const char *length_left(const Site *site)
{
    const ApiFunction *function = site->operation->function;
    int next = (int)(site->value - site->writing->values) + 1;
    const ApiParameter *length = next < api_arity(function) ? api_parameter(function, next) : NULL;
    bool is_left = length && length->role == ROLE_RESULT && length->type.kind == KIND_INTEGER &&
                   length->type.pointers == 1 && site->operation->slots[next].give == GIVE_BY_ROLE;
    return is_left ? emit_text(site->file, "*%s", site->writing->values[next]) : NULL;
}

static void write_room(const Site *site)
{
    const ApiType *type = site->type;
    if (site->slot->has_spans && api_is_word_list(type)) {
        write_words(site);
        return;
    }
    if (site->slot->has_spans) {
        write_spans(site, api_span(api_record(site->file->api, type->base)));
        return;
    }
    bool is_bytes = type->kind == KIND_VOID || type->kind == KIND_CHAR || type->kind == KIND_BYTE;
    const char *count = variable(site->writing, emit_text(site->file, "%s_count", site->name));
    if (type->extent)
        source_line(site->body, "size_t %s = %d;", count, type->extent);
    else if (site->slot->sizer)
        write_needed_size(site, count);
    else if (site->slot->converts)
        write_ample_size(site, count);
    else if (is_bytes)
        source_line(site->body, "size_t %s = harness_capacity();", count);
    else
        source_line(site->body, "size_t %s = %s;", count,
                    site->parameter->role == ROLE_ARRAY
                        ? "harness_index(" G_STRINGIFY(MAX_ELEMENTS) ")"
                        : "harness_capacity() % 257");

    bool is_filled = site->parameter->role == ROLE_ARRAY &&
                     (type->kind == KIND_INTEGER || type->kind == KIND_REAL);
    source_line(site->body, "%s = (%s)harness_%s(\"%s\", %s, %s);",
                declarator(site->writing, type->spelling, site->name), type->spelling,
                is_filled ? "elements" : "blank", site->label, count,
                is_bytes ? "1" : emit_text(site->file, "sizeof *%s", site->name));
    *site->value = site->name;
    const char *length =
        site->slot->sizer ? length_left(site) : write_size(site, site->name, count);
    length = length ? length : site->writing->count;
    if (is_bytes)
        source_line(site->writing->after, "harness_read_room(%s, %s, %s);", site->name, count,
                    length ? emit_text(site->file, "(long long)%s", length) : "0");
}

static bool reports_a_length(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_RESULT && parameter->type.kind == KIND_INTEGER)
            return true;
    }
    return false;
}

void write_product(Writing *writing, const char *name, const char *value, const ApiType *type,
                   const Slot *slot)
{
    Writer *writer = writing->writer;
    const char *constant = write_type(writer, slot->type);
    bool is_text = type->kind == KIND_CHAR && slot->traits & TRAIT_TERMINATED;
    /* A trial may find that it is ours after all, unless it is constant. */
    bool may_be_ours = slot->traits & TRAIT_OWNED || !(slot->traits & TRAIT_READ_ONLY);
    if (!constant && !is_text && (slot->release.kind == RELEASE_NOTHING || !may_be_ours))
        return;
    const char *release = may_be_ours ? write_release(writer, slot->release, type->base) : "NULL";
    bool is_tied = slot->release.needs_owner && may_be_ours;
    constant = is_tied && !constant ? "HARNESS_NONE" : constant;
    if (constant)
        source_line(writing->after, "harness_yield(\"%s\", %s, %s, %s, %s);", name, value, constant,
                    release, write_traits(writer, slot->traits & (TRAIT_OWNED | TRAIT_READ_ONLY)));
    else
        source_line(writing->after, "harness_receive(\"%s\", %s, %s, %s);", name, value, release,
                    write_traits(writer, slot->traits & (TRAIT_OWNED | TRAIT_TERMINATED)));
    if (is_tied)
        source_line(writing->after, "harness_tie(%s);", value);
}

static void write_result(const Site *site)
{
    const ApiType *type = site->type;
    const char *target = type->is_reference ? type->spelling : type->pointee;
    *site->value = type->is_reference ? emit_text(site->file, "*%s", site->name) : site->name;
    if (api_is_text_class(type)) {
        source_line(site->body, "%s *%s = &harness_lasting<%s>();", target, site->name, target);
        source_line(site->writing->after, "harness_read_container(*%s);", site->name);
        return;
    }
    const char *pointer = declarator(site->writing, target, "*");
    source_line(site->body, "%s%s = (%s)harness_room(sizeof *%s);", pointer, site->name, pointer,
                site->name);
    if (type->pointers + type->is_reference != 2)
        return;
    /* What is lent in this way is often a place in the input, and no string. */
    Slot slot = *site->slot;
    if (slot.traits & TRAIT_OWNED && !reports_a_length(site->operation->function))
        slot.traits |= TRAIT_TERMINATED;
    write_product(site->writing, site->label, emit_text(site->file, "*%s", site->name), type,
                  &slot);
}

static void write_path(const Site *site)
{
    source_line(site->body, "char *%s = harness_path(\"%s\");", site->name, site->label);
    *site->value = api_is_wide(site->type) ? as_wide(site, site->name)
                   : !api_is_text_class(site->type)
                       ? emit_text(site->file, "(%s)%s", site->type->spelling, site->name)
                       : as_class(site, emit_text(site->file, "harness_span(%s, strlen(%s))",
                                                  site->name, site->name));
}

static void write_stream(const Site *site)
{
    const ApiType *type = site->type;
    const char *address = type->is_reference ? "" : "&";
    if (!strstr(type->base, "std::")) {
        source_line(site->body, "FILE *%s = harness_stream(\"%s\", %s);", site->name, site->label,
                    write_traits(site->writing->writer, site->slot->traits & TRAIT_TAKEN));
        *site->value = emit_text(site->file, "%s%s", type->is_reference ? "*" : "", site->name);
    } else if (strstr(type->base, "istream")) {
        source_line(site->body, "std::istream &%s = harness_input_stream(\"%s\");", site->name,
                    site->label);
        *site->value = emit_text(site->file, "%s%s", address, site->name);
    } else {
        source_line(site->body, "auto &%s = harness_lasting<std::ostringstream>();", site->name);
        source_line(site->writing->after, "harness_read_container(%s.str());", site->name);
        *site->value =
            emit_text(site->file, "%sstatic_cast<std::ostream &>(%s)", address, site->name);
    }
}

static void write_callback(const Site *site)
{
    Writer *writer = site->writing->writer;
    const char *stub = write_stub(writer, site->type, site->label, callback_duty(site->parameter));
    const char *wanted = variable(site->writing, emit_text(site->file, "has_%s", site->name));
    source_line(site->body, "bool %s = harness_callback(\"%s\", %s, &%s_manner);", wanted,
                site->label, write_traits(writer, site->slot->traits), stub);
    *site->value =
        site->type->is_reference ? stub : emit_text(site->file, "%s ? %s : NULL", wanted, stub);

    const ApiFunction *delegate = site->slot->delegate;
    int context = site->operation->context;
    if (!delegate || site->operation->slots[context].give != GIVE_OBJECT)
        return;
    const char *delegates =
        variable(site->writing, emit_text(site->file, "delegates_%s", site->name));
    source_line(site->body, "bool %s = harness_delegate(\"%s\", %s, \"function=%s\");", delegates,
                site->label, site->writing->values[context], delegate->name);
    *site->value = emit_text(site->file, "%s ? %s : %s", delegates,
                             stub_write_delegate(site->file, site->type, delegate), *site->value);
}

static void write_scalar(const Site *site)
{
    const ApiFunction *counter = site->slot->counter;
    const char *subject = counter ? site->writing->values[site->operation->subject] : NULL;
    const char *number = emit_text(site->file, "harness_descriptor(\"%s\")", site->label);
    if (counter) {
        site->file->includes = MAX(site->file->includes, counter->include);
        const char *count =
            counter->form == FORM_METHOD
                ? emit_text(site->file, "%s->%s()", subject, name_unqualified(counter->name))
                : emit_text(site->file, "%s(%s)", counter->name, subject);
        g_autofree char *guard =
            expression_guard(counter, (ExpressionArguments){subject, [EXPRESSION_THIS] = subject});
        if (guard) {
            site->file->includes = (int)site->file->api->includes->len;
            count = emit_text(site->file, "(%s ? %s : 0)", guard, count);
        }
        number =
            emit_text(site->file, "harness_place(\"%s\", harness_subject() ? (long long)%s : 0)",
                      site->label, count);
    } else if (site->parameter->role != ROLE_DESCRIPTOR) {
        number = write_number(site->writing, site->label, site->parameter, site->slot->traits);
    }
    source_line(site->body, "%s = (%s)%s;",
                declarator(site->writing, site->type->spelling, site->name), site->type->spelling,
                number);
    *site->value = site->name;
}

void write_value(Writing *writing, const Operation *operation, int position)
{
    const ApiParameter *parameter = api_parameter(operation->function, position);
    if (parameter->role == ROLE_LENGTH || parameter->role == ROLE_END)
        return;
    Emitter *file = &writing->writer->file;
    const char *label = call_label(operation->function, position);
    Site site = {writing,
                 file,
                 writing->scope.body,
                 operation,
                 parameter,
                 &parameter->type,
                 &operation->slots[position],
                 label,
                 variable(writing, label),
                 &writing->values[position]};
    static void (*const writers[ROLE_CONSTANT + 1])(const Site *) = {
        [ROLE_BYTES] = write_input,       [ROLE_STRING] = write_input,
        [ROLE_PATH] = write_path,         [ROLE_OUTPUT] = write_room,
        [ROLE_ARRAY] = write_room,        [ROLE_RESULT] = write_result,
        [ROLE_FLAGS] = write_scalar,      [ROLE_CHOICE] = write_scalar,
        [ROLE_INDEX] = write_scalar,      [ROLE_NUMBER] = write_scalar,
        [ROLE_CALLBACK] = write_callback, [ROLE_STREAM] = write_stream,
        [ROLE_DESCRIPTOR] = write_scalar,
    };
    if (writers[parameter->role]) {
        writers[parameter->role](&site);
    } else if (parameter->role == ROLE_CONSTANT) {
        *site.value = parameter->values->pdata[0];
    } else if (parameter->role == ROLE_FORMAT) {
        source_line(site.body, "HarnessBytes %s = harness_bytes(\"%s\", HARNESS_TERMINATED, NULL);",
                    site.name, label);
        *site.value = emit_text(file, "\"%%s\", (const char *)%s.data", site.name);
    } else if (parameter->role == ROLE_CONTEXT && parameter->uses & USE_ASSERTED) {
        *site.value = "harness_room(1)";
    } else {
        *site.value =
            emit_text(file, "(%s)%d", parameter->type.spelling, parameter->role == ROLE_COUNT);
    }
}

/* Writes the operations that build a struct, follow a field or walk through a range. */
#include "planner/operations/writing.h"

#include "apimodel/name.h"
#include "calls/subclass.h"

#define MAX_FIELDS 40

static bool is_bytes(const ApiType *type)
{
    return type->pointers == 1 && !type->extent &&
           (type->kind == KIND_CHAR || type->kind == KIND_BYTE);
}

static bool is_number(const ApiType *type)
{
    return !type->pointers && !type->is_const && !type->is_reference && type->kind >= KIND_BOOL &&
           type->kind <= KIND_ENUM;
}

static bool is_size(const ApiField *field)
{
    return field && is_number(&field->type) && field->type.kind == KIND_INTEGER &&
           name_has(field->name, WORDS_LENGTH_FIELD);
}

static const ApiField *field_at(const ApiRecord *record, guint position)
{
    return position < record->fields->len ? record->fields->pdata[position] : NULL;
}

static bool is_size_of(const ApiField *size, const ApiField *bytes)
{
    return is_size(size) && bytes && is_bytes(&bytes->type) &&
           (name_affinity(size->name, bytes->name) > 1 ||
            !name_has(size->name, WORDS_LENGTH_PREFIX));
}

static bool has_unfilled_pointer(const ApiRecord *record)
{
    for (guint i = 0; i < record->fields->len; i++) {
        const ApiType *type = &field_at(record, i)->type;
        if (type->pointers && !is_bytes(type) && type->kind != KIND_FUNCTION)
            return true;
    }
    return false;
}

/* The bytes are terminated whatever follows them, since a field shows little of its use. */
static void set_bytes(Writing *writing, const ApiRecord *record, guint position)
{
    const ApiField *field = field_at(record, position);
    Source *body = writing->scope.body;
    const char *name = emit_name(&writing->writer->file, &writing->scope, field->name);
    source_line(body, "HarnessBytes %s = harness_bytes(\"%s\", HARNESS_TERMINATED, NULL);", name,
                field->name);
    source_line(body, "object->%s = (%s)%s.data;", field->name, field->type.spelling, name);
    for (const ApiField *size; is_size_of(size = field_at(record, ++position), field);)
        source_line(body, "object->%s = (%s)harness_told(\"%s\", %s.size);", size->name,
                    size->type.spelling, size->name, name);
}

static void set_fields(Writing *writing, const ApiRecord *record)
{
    Writer *writer = writing->writer;
    Source *body = writing->scope.body;
    bool leaves_sizes = has_unfilled_pointer(record);
    const ApiField *bytes = NULL; /* the latest, while only its sizes have followed it */
    for (guint i = 0; i < MIN(record->fields->len, MAX_FIELDS); i++) {
        const ApiField *field = field_at(record, i);
        const ApiType *type = &field->type;
        if (is_size_of(field, bytes) || !*field->name)
            continue;
        bytes = is_bytes(type) ? field : NULL;
        if (bytes && !record->is_class) {
            set_bytes(writing, record, i);
        } else if (is_number(type) &&
                   !(is_size(field) &&
                     (leaves_sizes || is_size_of(field, field_at(record, i + 1))))) {
            ApiParameter number = {.type = *type,
                                   .role = type->kind == KIND_BOOL ? ROLE_CHOICE : ROLE_NUMBER};
            const char *value = write_number(writing, field->name, &number, 0);
            source_line(body, "if (is_set)\n\tobject->%s = (%s)%s;", field->name, type->spelling,
                        value);
        } else if (type->kind == KIND_FUNCTION && type->pointers == 1 &&
                   callback_is_possible(type) && !name_has(field->name, WORDS_MEMORY_HOOK)) {
            const char *stub = write_stub(writer, type, field->name, DUTY_NONE);
            source_line(body, "if (harness_callback(\"%s\", %s, &%s_manner))\n\tobject->%s = %s;",
                        field->name, callback_reads(type) ? "HARNESS_DOCUMENT" : "0", stub,
                        field->name, stub);
        }
    }
}

/* Gives the name of the subclass. */
static const char *choose_manners(Writing *writing, const ApiRecord *record)
{
    g_autoptr(GPtrArray) stubs = g_ptr_array_new();
    bool has_document = false;
    for (guint i = 0; i < record->methods->len; i++) {
        const ApiField *method = record->methods->pdata[i];
        const char *stub =
            write_stub(writing->writer, &method->type, method->name, subclass_duty(record, method));
        bool takes_document = callback_reads(&method->type) && !has_document;
        source_line(writing->scope.body, "harness_callback(\"%s\", %s, &%s_manner);", method->name,
                    takes_document ? "HARNESS_DOCUMENT" : "0", stub);
        has_document |= takes_document;
        g_ptr_array_add(stubs, (char *)stub);
    }
    return subclass_write(&writing->writer->file, record, stubs);
}

static void write_build(Writing *writing, const Operation *operation)
{
    Writer *writer = writing->writer;
    Source *body = writing->scope.body;
    const Slot *slot = &operation->slots[POSITION_RESULT];
    const ApiRecord *record = slot->type->record;
    const char *constant = write_type(writer, slot->type);
    g_hash_table_add(writing->scope.names, "object");
    g_hash_table_add(writing->scope.names, "is_set");
    source_line(body, "if (!harness_ready())\n\treturn;");
    const char *class = record->methods->len ? choose_manners(writing, record) : record->name;
    if (record->is_class)
        source_line(body, "%s *object = new %s();", record->name, class);
    else
        source_line(body, "%s *object = (%s *)harness_room(sizeof *object);", record->name,
                    record->name);
    if (operation->sets_fields) {
        source_line(body, "bool is_set = harness_choose() != 0;\n(void)is_set;");
        set_fields(writing, record);
    }
    source_line(body, "harness_returned(true);");
    source_line(body, "harness_add(\"result\", object, %s, %s, HARNESS_OWNED, true);",
                constant ? constant : "HARNESS_NONE", write_release(writer, slot->release, class));
}

void write_extra(Writing *writing, const Operation *operation)
{
    Writer *writer = writing->writer;
    Source *body = writing->scope.body;
    /* These name types, and the model does not say which header declares one. */
    writer->file.includes = (int)writer->file.api->includes->len;
    if (operation->deed == DEED_BUILD) {
        write_build(writing, operation);
        return;
    }
    const ObjectType *type = operation_subject(operation);
    const char *constant = write_type(writer, type);
    source_line(body, "%s *object = (%s *)harness_object(\"this\", %s, 0);", type->record->name,
                type->record->name, constant ? constant : "HARNESS_NONE");
    source_line(body, "if (!harness_ready())\n\treturn;\nharness_returned(true);");
    if (operation->deed == DEED_WALK) {
        source_line(body, "harness_walk(*object, 0);");
        return;
    }
    const ApiField *field = operation->field;
    const char *index =
        field->type.extent
            ? emit_text(&writer->file, "[harness_place(\"index\", %d)]", field->type.extent)
            : "";
    write_product(writing, "result", emit_text(&writer->file, "object->%s%s", field->name, index),
                  &field->type, &operation->slots[POSITION_RESULT]);
}

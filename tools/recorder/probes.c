#include "recorder/probes.h"

#include "calls/stub.h"

#include <string.h>

static bool is_whole_number(const ApiType *type)
{
    return type->kind == KIND_INTEGER && !type->pointers && !type->is_reference;
}

static const ApiParameter *part_at(const ApiType *callback, guint position)
{
    static const ApiParameter none = {0};
    return position < callback->parts->len ? callback->parts->pdata[position] : &none;
}

/* Roles cannot tell a reader from a writer; the runtime sees which of them fills its buffer. */
static void find_delivery(Probe *probe, const ApiType *callback)
{
    const ApiType *result = &part_at(callback, 0)->type;
    for (guint i = 1; i < MIN(callback->parts->len, CALLBACK_ARGUMENTS - 1); i++) {
        const ApiParameter *part = part_at(callback, i);
        const ApiType *size = &part_at(callback, i + 1)->type;
        const ApiType *next = &part_at(callback, i + 2)->type;
        ApiType pointee = part->type;
        pointee.pointers--;
        probe->buffer = (guint8)(i - 1);
        if (api_is_memory(&pointee) && is_whole_number(result))
            probe->delivers = DELIVERS_OWN;
        else if (!api_is_memory(&part->type) || part->type.is_const || !is_whole_number(size) ||
                 part->role == ROLE_CONTEXT || result->pointers)
            continue;
        else if (next->kind == KIND_INTEGER && next->pointers == 1)
            probe->delivers = DELIVERS_THROUGH;
        else if (!is_whole_number(result))
            probe->delivers = DELIVERS_ALL;
        else if (is_whole_number(next))
            probe->delivers = DELIVERS_ITEMS;
        else
            probe->delivers = result->size < size->size ? DELIVERS_ALL : DELIVERS_RESULT;
        return;
    }
}

const ApiField *probes_reader(const ApiRecord *record, guint *offset)
{
    *offset = 0;
    for (guint i = 0; record && !record->is_class && i < record->fields->len; i++) {
        const ApiField *field = record->fields->pdata[i];
        const ApiType *type = &field->type;
        guint size = type->pointers ? sizeof(void *) : (guint)MAX(type->size, 1);
        /* The model has no offsets, so they are known only as far as the fields are simple. */
        if (type->extent || (!type->pointers && type->kind == KIND_RECORD))
            return NULL;
        *offset = (*offset + size - 1) / size * size;
        if (type->kind == KIND_FUNCTION && callback_reads(type))
            return field;
        *offset += size;
    }
    return NULL;
}

static ProbeKind scalar_kind(const ApiType *type)
{
    if (type->size < 1 || type->size > (int)sizeof(guint64) || type->kind == KIND_OTHER ||
        type->kind == KIND_VOID || type->kind > KIND_ENUM)
        return PROBE_NONE;
    if (type->kind == KIND_REAL)
        return PROBE_REAL;
    return type->kind == KIND_BOOL || strstr(type->base, "unsigned") ? PROBE_UNSIGNED
                                                                     : PROBE_SIGNED;
}

static ProbeKind text_class_kind(const ApiType *type)
{
    return strstr(type->base, "string_view") ? PROBE_VIEW
           : strstr(type->base, "vector")    ? PROBE_VECTOR
                                             : PROBE_STRING;
}

static bool has_elements(const Api *api, const ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    const ApiRecord *record = type->kind == KIND_RECORD ? api_record(api, type->base) : NULL;
    if (api_is_memory(type) && !type->is_reference)
        return parameter->role != ROLE_RESULT || type->kind == KIND_VOID;
    bool is_plain = scalar_kind(type) || (record && type->size && !record->holds_pointers);
    return is_plain && (api_is_input(parameter) || parameter->role == ROLE_ARRAY ||
                        parameter->role == ROLE_OUTPUT || parameter->role == ROLE_PATH);
}

static ProbeKind kind_of(const Api *api, const ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    int depth = type->pointers + type->is_reference;
    if (type->kind == KIND_FUNCTION && depth == 1)
        return PROBE_CALLBACK;
    if (api_is_text_class(type) && depth <= 1)
        return text_class_kind(type);
    if (parameter->role == ROLE_DESCRIPTOR && !depth && scalar_kind(type))
        return PROBE_DESCRIPTOR;
    if (!depth)
        return type->kind == KIND_RECORD ? PROBE_RECORD : scalar_kind(type);
    if (parameter->role == ROLE_ARRAY && api_is_word_list(type))
        return PROBE_WORDS;
    if (depth > 1)
        return PROBE_POINTER_AT;
    if (parameter->role == ROLE_END || parameter->role == ROLE_CONTEXT)
        return PROBE_POINTER;
    if (has_elements(api, parameter))
        return PROBE_MEMORY;
    if (type->kind == KIND_STREAM)
        return PROBE_STREAM;
    if (type->kind == KIND_RECORD)
        return PROBE_OBJECT;
    return scalar_kind(type) ? PROBE_NUMBER_AT : PROBE_POINTER;
}

static Probe probe_of(const Api *api, const ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    ApiRole role = parameter->role;
    Probe probe = {(guint32)MAX(type->size, 0), (guint32)MAX(type->extent, 0),
                   kind_of(api, parameter)};
    bool is_text = role == ROLE_STRING || role == ROLE_PATH || role == ROLE_FORMAT ||
                   (role == ROLE_UNKNOWN && type->kind == KIND_CHAR);
    bool is_input = is_text || role == ROLE_BYTES || role == ROLE_ARRAY ||
                    (role == ROLE_UNKNOWN && type->kind == KIND_BYTE);
    probe.flags = type->is_const * PROBE_IS_CONST | is_text * PROBE_IS_TEXT |
                  is_input * PROBE_IS_INPUT | (role == ROLE_OUTPUT) * PROBE_IS_OUTPUT |
                  (role == ROLE_PATH && probe.kind == PROBE_MEMORY) * PROBE_IS_PATH |
                  (role == ROLE_FLAGS || role == ROLE_CHOICE) * PROBE_IS_CHOICE |
                  (type->pointers || type->is_reference) * PROBE_IS_INDIRECT;
    if (probe.kind == PROBE_MEMORY)
        probe.size = MAX(probe.size, 1);
    if ((probe.kind == PROBE_MEMORY || probe.kind == PROBE_WORDS) &&
        parameter->partner != API_NO_PARTNER)
        probe.length = (guint8)(AT_PARAMETERS + parameter->partner);
    if (probe.kind == PROBE_CALLBACK)
        find_delivery(&probe, type);
    guint offset = 0;
    const ApiField *reader = probes_reader(api_record(api, type->base), &offset);
    if (reader && offset < G_MAXUINT16 &&
        (probe.kind == PROBE_OBJECT || probe.kind == PROBE_RECORD)) {
        probe.reader = (guint16)(offset + 1);
        find_delivery(&probe, &reader->type);
    }
    return probe;
}

Probes probes_of(const Api *api, guint function)
{
    const ApiFunction *described = api->functions->pdata[function];
    Probes probes = {function, AT_PARAMETERS + (guint)api_arity(described)};
    Probe *result = &probes.probes[AT_RESULT];
    *result = probe_of(api, &(ApiParameter){.type = described->result, .partner = API_NO_PARTNER});
    if (result->kind > PROBE_RECORD)
        result->kind = result->flags & PROBE_IS_INDIRECT ? PROBE_POINTER : PROBE_NONE;
    if (described->form != FORM_FUNCTION)
        probes.probes[AT_RECEIVER].kind = PROBE_OBJECT;

    for (int i = 0; i < api_arity(described); i++)
        probes.probes[AT_PARAMETERS + i] = probe_of(api, api_parameter(described, i));
    for (int i = 0; i < api_arity(described); i++) {
        const ApiParameter *parameter = api_parameter(described, i);
        /* Beside a callback, a bare pointer is what that gets back. */
        if (parameter->role == ROLE_UNKNOWN && parameter->type.kind == KIND_VOID &&
            probes.probes[AT_PARAMETERS + i].kind == PROBE_MEMORY &&
            api_find_role(described, ROLE_CALLBACK))
            probes.probes[AT_PARAMETERS + i].kind = PROBE_POINTER;
        for (guint j = AT_PARAMETERS; parameter->role == ROLE_COUNT && j < probes.count; j++) {
            if (probes.probes[j].length)
                probes.probes[j].count = (guint8)(AT_PARAMETERS + i);
        }
    }
    return probes;
}

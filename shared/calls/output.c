#include "calls/output.h"

#include "calls/printer.h"

#include <string.h>

extern const char embedded_keep_in[], embedded_keep_file_in[];

bool output_is_size(const ApiType *type)
{
    return type->kind == KIND_INTEGER &&
           (type->size == sizeof(gint64) || name_has(type->spelling, WORDS_SIZE_TYPE));
}

static bool is_address(const ApiType *type)
{
    return type->pointers + type->is_reference == 1;
}

static int length_of(const ApiFunction *function, int position)
{
    int partner =
        position == OUTPUT_RESULT ? API_NO_PARTNER : api_parameter(function, position)->partner;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *other = api_parameter(function, i);
        bool is_set = other->role == ROLE_RESULT &&
                      (output_is_size(&other->type) || name_has(other->name, WORDS_LENGTH));
        if ((is_set || i == partner) && other->type.kind == KIND_INTEGER &&
            is_address(&other->type))
            return i;
    }
    const ApiType *result = &function->result;
    bool counts = result->kind == KIND_INTEGER && !result->pointers &&
                  !name_has(result->spelling, WORDS_BOOLEAN) &&
                  (output_is_size(result) || function->success != SUCCESS_ZERO);
    return counts ? OUTPUT_RESULT : OUTPUT_NOWHERE;
}

static Output memory_at(const ApiFunction *function, int position, ApiKind kind)
{
    Output output = {OUTPUT_MEMORY, length_of(function, position)};
    bool has_end = output.length != OUTPUT_NOWHERE || kind == KIND_CHAR;
    return has_end && (kind == KIND_CHAR || kind == KIND_BYTE || kind == KIND_VOID) ? output
                                                                                    : (Output){0};
}

static Output fields_of(const ApiRecord *record)
{
    ApiSpan span = {0};
    for (guint i = record ? record->fields->len : 0; i-- > 0;) {
        const ApiField *field = record->fields->pdata[i];
        if (api_is_memory(&field->type))
            span.bytes = field;
        else if (field->type.kind == KIND_INTEGER && !field->type.pointers &&
                 name_has(field->name, WORDS_BYTE_LENGTH))
            span.length = field;
    }
    return (Output){span.bytes && span.length ? OUTPUT_FIELDS : OUTPUT_NONE, .fields = span};
}

Output output_at(const Api *api, const ApiFunction *function, int position)
{
    const ApiType *type = &function->result;
    if (position == OUTPUT_RESULT && api_is_text_class(type) && !type->pointers)
        return (Output){OUTPUT_CONTAINER};
    if (position == OUTPUT_RESULT)
        return type->pointers == 1 ? memory_at(function, position, type->kind) : (Output){0};
    if (position < 0 || position >= api_arity(function))
        return (Output){0};
    const ApiParameter *parameter = api_parameter(function, position);
    type = &parameter->type;
    if (parameter->role == ROLE_RESULT && type->pointers + type->is_reference == 2)
        return memory_at(function, position, type->kind);
    if (type->is_const || type->extent || !is_address(type))
        return (Output){0};
    switch (parameter->role) {
    case ROLE_OUTPUT:
        return memory_at(function, position, type->kind);
    case ROLE_RESULT:
        return (Output){type->kind == KIND_CONTAINER ? OUTPUT_CONTAINER : OUTPUT_NONE};
    case ROLE_STREAM:
        return (Output){strstr(type->base, "ostream") ? OUTPUT_STREAM
                        : strstr(type->base, "std::") ? OUTPUT_NONE
                                                      : OUTPUT_FILE};
    case ROLE_OBJECT:
        return fields_of(api_record(api, type->base));
    default:
        return (Output){0};
    }
}

const char *output_variable(Emitter *file)
{
    const char *name = NULL;
    emit_claim(file, "the output's variable", "kept", &name);
    return name;
}

/* The variable that the call has set at a position. */
static const char *variable_at(const Printer *printer, const Call *call, int position,
                               const char *result)
{
    if (position == OUTPUT_RESULT)
        return result;
    const ApiParameter *parameter = api_parameter(call->function, position);
    const char *argument = printer->arguments[position];
    if (parameter->type.is_reference || parameter->role == ROLE_OUTPUT)
        return argument;
    return *argument == '&' ? argument + 1 : emit_text(printer->file, "(*%s)", argument);
}

void output_print_keeping(Printer *printer, const Call *call, const char *result)
{
    Emitter *file = printer->file;
    Source *body = printer->scope->body;
    Output output = output_at(file->api, call->function, call->output);
    bool needs_result = call->output == OUTPUT_RESULT || output.length == OUTPUT_RESULT;
    if (!output.form || (needs_result && !result)) {
        printer->has_gap = true;
        return;
    }
    const char *keep = emit_helper(file, "harness_keep", embedded_keep_in);
    const char *kept = output_variable(file);
    const char *it = variable_at(printer, call, call->output, result);
    if (output.form == OUTPUT_FILE)
        source_line(body, "%s(%s, %s);", emit_helper(file, "harness_reread", embedded_keep_file_in),
                    kept, printer->arguments[call->output]);
    else if (output.form == OUTPUT_STREAM)
        source_line(body, "%s(%s, %s.str().data(), %s.str().size());", keep, kept, it, it);
    else if (output.form == OUTPUT_CONTAINER)
        source_line(body, "%s(%s, %s.data(), %s.size());", keep, kept, it, it);
    else if (output.form == OUTPUT_FIELDS)
        source_line(body, "%s(%s, %s.%s, %s.%s);", keep, kept, it, output.fields.bytes->name, it,
                    output.fields.length->name);
    else if (output_is_terminated(output))
        source_line(body, "%s(%s, %s, %s ? strlen(%s) : 0);", keep, kept, it, it, it);
    else
        source_line(body, "%s(%s, %s, %s);", keep, kept, it,
                    variable_at(printer, call, output.length, result));
}

#include "calls/subclass.h"

#include <string.h>

static const ApiType *part_type(const ApiField *method, guint position)
{
    return &((const ApiParameter *)method->type.parts->pdata[position])->type;
}

bool subclass_is_possible(const ApiRecord *record)
{
    for (guint i = 0; i < record->methods->len; i++) {
        const ApiField *method = record->methods->pdata[i];
        if (!g_regex_match_simple("\\A[A-Za-z_]\\w*\\z", method->name, G_REGEX_RAW, 0) ||
            !callback_is_possible(&method->type))
            return false;
        for (guint j = 1; j < method->type.parts->len; j++) {
            if (part_type(method, j)->kind == KIND_OTHER)
                return false;
        }
    }
    return record->methods->len > 0;
}

static bool is_size(const ApiType *type)
{
    return type->kind == KIND_INTEGER && !type->pointers && !type->is_reference &&
           type->size == sizeof(size_t);
}

static bool lends(const ApiField *method)
{
    return callback_reads(&method->type) && part_type(method, 0)->is_const;
}

static bool skips(const ApiField *method)
{
    return method->type.parts->len == 2 && is_size(part_type(method, 1)) && !method->type.is_const;
}

static bool any_method(const ApiRecord *record, bool (*test)(const ApiField *))
{
    for (guint i = 0; i < record->methods->len; i++) {
        if (test(record->methods->pdata[i]))
            return true;
    }
    return false;
}

/* A class that lends its bytes and has a method that takes only a size is read by looking ahead. */
StubDuty subclass_duty(const ApiRecord *record, const ApiField *method)
{
    if (!any_method(record, lends) || !any_method(record, skips))
        return DUTY_NONE;
    bool counts =
        method->type.parts->len == 1 && method->type.is_const && is_size(part_type(method, 0));
    return lends(method) ? DUTY_PEEK : skips(method) ? DUTY_SKIP : counts ? DUTY_COUNT : DUTY_NONE;
}

static void write_method(Emitter *file, const ApiField *method, const char *stub)
{
    const GPtrArray *signature = method->type.signature;
    g_autoptr(GString) parameters = g_string_new(NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (guint i = 1; i < signature->len; i++) {
        const char *name = emit_text(file, "argument%u", i);
        g_string_append_printf(parameters, "%s%s", i > 1 ? ", " : "",
                               emit_declarator(file, signature->pdata[i], name));
        g_string_append_printf(arguments, "%s%s", i > 1 ? ", " : "", name);
    }
    source_line(file->support, "%s(%s)%s noexcept override\n{\nreturn %s(%s);\n}",
                emit_declarator(file, signature->pdata[0], method->name), parameters->str,
                method->type.is_const ? " const" : "", stub, arguments->str);
}

const char *subclass_write(Emitter *file, const ApiRecord *record, const GPtrArray *stubs)
{
    g_autoptr(GString) purpose = g_string_new(record->name);
    for (guint i = 0; i < stubs->len; i++)
        g_string_append_printf(purpose, " %s", (const char *)stubs->pdata[i]);
    const char *name = NULL;
    file->includes = (int)file->api->includes->len;
    if (!emit_claim(file, purpose->str, emit_text(file, "Stub%s", name_unqualified(record->name)),
                    &name))
        return name;
    source_line(file->support, "struct %s final : %s {", name, record->name);
    for (guint i = 0; i < record->methods->len; i++)
        write_method(file, record->methods->pdata[i], stubs->pdata[i]);
    source_line(file->support, "};");
    source_gap(file->support);
    return name;
}

#include "callbacks.h"

#include "apimodel/name.h"
#include "roles.h"

static ApiParameter *unassigned(const GPtrArray *parts, guint position)
{
    ApiParameter *part = position > 0 && position < parts->len ? parts->pdata[position] : NULL;
    return part && part->role == ROLE_UNKNOWN ? part : NULL;
}

static bool is_integer(const ApiParameter *part)
{
    return part && part->type.kind == KIND_INTEGER && !part->type.pointers &&
           !part->type.is_reference;
}

static bool is_length(const ApiParameter *part)
{
    return is_integer(part) && !name_has(part->name, WORDS_NOT_LENGTH) &&
           (name_has(part->name, WORDS_LENGTH) || name_has(part->type.spelling, WORDS_SIZE_TYPE));
}

static bool is_filled(const ApiParameter *buffer, const char *names)
{
    if (buffer->type.is_const)
        return false;
    if (name_has(buffer->name, WORDS_OUTPUT))
        return true;
    return name_has(names, WORDS_FILLING_CALLBACK) && !name_has(names, WORDS_EMITTING_CALLBACK);
}

static void pair(GPtrArray *parts, guint position, guint size_position, const char *names)
{
    ApiParameter *buffer = parts->pdata[position];
    ApiParameter *size = parts->pdata[size_position];
    buffer->role = is_filled(buffer, names) ? ROLE_OUTPUT : ROLE_BYTES;
    buffer->partner = (int)size_position;
    size->role = is_integer(size) ? ROLE_LENGTH : ROLE_END;
    size->partner = (int)position;

    ApiParameter *next = unassigned(parts, size_position + 1);
    if (is_length(next) && name_has(size->name, WORDS_SIZE) && name_has(next->name, WORDS_COUNT))
        next->role = ROLE_COUNT;
}

static void assign_sized(GPtrArray *parts, guint position, const char *names)
{
    const ApiParameter *buffer = unassigned(parts, position);
    if (!buffer || !roles_is_buffer(&buffer->type) ||
        (buffer->type.kind == KIND_VOID && name_has(buffer->name, WORDS_CALLBACK_CONTEXT)))
        return;
    const ApiParameter *next = unassigned(parts, position + 1);
    const ApiParameter *after = unassigned(parts, position + 2);
    bool is_end = next && roles_is_buffer(&next->type) && next->type.kind == buffer->type.kind &&
                  buffer->type.kind != KIND_VOID && name_has(next->name, WORDS_END_POINTER);
    /* In (context, length, bytes), the length is that of what follows it. */
    bool is_anothers = buffer->type.kind == KIND_VOID && !buffer->type.is_const && after &&
                       roles_is_buffer(&after->type) && after->type.kind != KIND_VOID;
    /* Where nothing has a name, a number as wide as a pointer is a size. */
    bool is_wide = is_integer(next) && !*next->name && next->type.size == sizeof(size_t) &&
                   (buffer->type.kind != KIND_VOID || buffer->type.is_const);
    if ((is_length(next) && !is_anothers) || is_wide || is_end)
        pair(parts, position, position + 1, names);
    else if (buffer->type.kind != KIND_VOID && is_length(unassigned(parts, position - 1)))
        pair(parts, position, position - 1, names);
}

/* Text is terminated unless some number that is left over may be its length. */
static bool may_be_counted(const GPtrArray *parts, guint position)
{
    const ApiParameter *next = unassigned(parts, position + 1);
    for (guint i = 1; i < parts->len; i++) {
        const ApiParameter *part = parts->pdata[i];
        if (part->partner == API_NO_PARTNER && is_length(part))
            return true;
    }
    return is_integer(next) && !*next->name;
}

static ApiRole role_of_memory(const GPtrArray *parts, guint position, const char *names)
{
    const ApiParameter *part = parts->pdata[position];
    if (part->type.kind == KIND_CHAR && part->type.is_const && !may_be_counted(parts, position))
        return ROLE_STRING;
    bool is_context = name_has(part->name, WORDS_CALLBACK_CONTEXT) ||
                      (!part->type.is_const && !name_has(names, WORDS_MEMORY_HOOK));
    return part->type.kind == KIND_VOID && is_context ? ROLE_CONTEXT : ROLE_UNKNOWN;
}

static ApiRole role_by_type(const ApiType *type)
{
    int levels = type->pointers + (type->is_reference && !type->is_const);
    switch (type->kind) {
    case KIND_OTHER:
    case KIND_ARGUMENTS:
        return ROLE_UNKNOWN;
    case KIND_FUNCTION:
        return ROLE_CALLBACK;
    case KIND_STREAM:
        return ROLE_STREAM;
    case KIND_CONTAINER:
    case KIND_VIEW:
        return levels == 0 ? ROLE_BYTES : type->is_const ? ROLE_UNKNOWN : ROLE_RESULT;
    case KIND_RECORD:
        return levels <= 1 ? ROLE_OBJECT : ROLE_UNKNOWN;
    default:
        if (levels == 0)
            return type->kind == KIND_BOOL || type->kind == KIND_ENUM ? ROLE_CHOICE : ROLE_NUMBER;
        /* Text behind two pointers is as likely a list to read as a place to set. */
        return type->is_const || type->kind == KIND_CHAR ? ROLE_UNKNOWN : ROLE_RESULT;
    }
}

void callbacks_assign(GPtrArray *parts, const char *names)
{
    const ApiType *result = &((ApiParameter *)parts->pdata[0])->type;
    bool allocates = result->kind == KIND_VOID && result->pointers;
    for (guint i = 1; i < parts->len && !allocates && !name_has(names, WORDS_MEMORY_HOOK); i++)
        assign_sized(parts, i, names);
    for (guint i = 1; i < parts->len; i++) {
        ApiParameter *part = unassigned(parts, i);
        if (part)
            part->role = roles_is_buffer(&part->type) ? role_of_memory(parts, i, names)
                                                      : role_by_type(&part->type);
    }
}

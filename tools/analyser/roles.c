#include "roles.h"

#include "apimodel/name.h"
#include "body.h"

#include <string.h>

#define NOT_GROUPED (-2)
#define MIN_LEAD_OF_STRINGS 4

static bool is_integer(const ApiType *type)
{
    return type->kind == KIND_INTEGER || type->kind == KIND_BYTE;
}

static bool is_defined(const ApiFunction *function)
{
    return function->routine >= 0;
}

static bool has_kind(const ApiFunction *function, ApiKind kind)
{
    for (int i = 0; i < api_arity(function); i++) {
        if (api_parameter(function, i)->type.kind == kind)
            return true;
    }
    return false;
}

/* The parameter at a position if it has no role yet, else NULL. */
static ApiParameter *unassigned(const ApiFunction *function, int position)
{
    bool exists = position >= 0 && position < api_arity(function);
    return exists && api_parameter(function, position)->role == ROLE_UNKNOWN
               ? api_parameter(function, position)
               : NULL;
}

/* A "path" that no file is opened with is a key, as in a JSON pointer, and as good as any input. */
static bool is_path(const ApiFunction *function, const ApiParameter *parameter)
{
    bool is_named =
        name_has(parameter->name, WORDS_PATH) && !name_has(parameter->name, WORDS_CONTENTS);
    bool is_used = parameter->uses & USE_PATH;
    bool opens_files = function->effects & EFFECT_FILES;
    /* Every method of a standard string is unseen, so that says nothing of one that only edits. */
    bool edits_text = api_is_text_class(&parameter->type) && api_is_text_class(&function->result);
    bool is_lost = parameter->uses & USE_UNSEEN && !edits_text;
    if (is_named)
        return is_used || opens_files || !is_defined(function) || is_lost;
    return is_used && opens_files;
}

static bool is_format(const ApiFunction *function, int position)
{
    const ApiParameter *parameter = api_parameter(function, position);
    bool is_last = position == api_arity(function) - 1;
    bool precedes_arguments =
        is_last ? function->is_variadic
                : api_parameter(function, position + 1)->type.kind == KIND_ARGUMENTS;
    return precedes_arguments || parameter->uses & USE_FORMAT ||
           (!is_defined(function) && name_has(parameter->name, WORDS_FORMAT));
}

static void assign_special_text(ApiFunction *function, int position)
{
    ApiParameter *parameter = api_parameter(function, position);
    const ApiType *type = &parameter->type;
    bool is_text = (roles_is_buffer(type) && type->kind == KIND_CHAR) || api_is_text_class(type);
    /* Bytes are more often a document, some part of which may name a file. */
    bool are_bytes_opened =
        roles_is_buffer(type) && type->kind == KIND_BYTE && parameter->uses & USE_PATH &&
        (name_has(parameter->name, WORDS_PATH) || name_ends(function->name, WORDS_PATH));
    if ((is_text || are_bytes_opened || api_is_wide(type)) && is_path(function, parameter))
        parameter->role = ROLE_PATH;
    else if (is_text && is_format(function, position))
        parameter->role = ROLE_FORMAT;
}

static bool is_named_length(const ApiParameter *parameter)
{
    return parameter && is_integer(&parameter->type) &&
           parameter->type.pointers + parameter->type.is_reference <= 1 &&
           name_has(parameter->name, WORDS_LENGTH) && !name_has(parameter->name, WORDS_NOT_LENGTH);
}

/* A pointer to a length is one only if the function reads it; else it just reports a length. */
static bool is_given_length(const ApiFunction *function, const ApiParameter *parameter)
{
    if (!is_named_length(parameter))
        return false;
    if (!parameter->type.pointers && !parameter->type.is_reference)
        return true;
    /* A byte pointer after a buffer is more likely another buffer than its length. */
    return parameter->type.kind == KIND_INTEGER && is_defined(function) &&
           parameter->uses & USE_READ;
}

/* For a name that says nothing, the type must. */
static bool is_likely_length(const ApiParameter *buffer, const ApiParameter *parameter)
{
    if (!parameter || parameter->type.kind != KIND_INTEGER || parameter->type.pointers ||
        parameter->type.is_reference || name_has(parameter->name, WORDS_NOT_LENGTH) ||
        name_has(parameter->name, WORDS_INDEX))
        return false;
    return name_has(parameter->type.spelling, WORDS_SIZE_TYPE) ||
           (buffer->type.kind != KIND_CHAR && !*parameter->name);
}

static bool is_end(const ApiParameter *buffer, const ApiParameter *parameter)
{
    return parameter && roles_is_buffer(&parameter->type) &&
           parameter->type.kind == buffer->type.kind && buffer->type.kind != KIND_VOID &&
           name_has(parameter->name, WORDS_LIMIT_POINTER);
}

/* As in (source, target, source_size, capacity), where no size is next to its buffer. */
static int find_grouped_size(const ApiFunction *function, int position)
{
    const ApiParameter *buffer = api_parameter(function, position);
    int first = buffer->type.is_const ? position : position - 1;
    if (first < 0 || first + 2 >= api_arity(function))
        return NOT_GROUPED;
    const ApiParameter *source = api_parameter(function, first);
    const ApiParameter *target = api_parameter(function, first + 1);
    if (!roles_is_buffer(&source->type) || !source->type.is_const ||
        !roles_is_buffer(&target->type) || target->type.is_const ||
        !name_has(target->name, WORDS_OUTPUT))
        return NOT_GROUPED;

    int found = API_NO_PARTNER;
    for (int i = first + 2; i < api_arity(function); i++) {
        const ApiParameter *size = unassigned(function, i);
        if (roles_is_buffer(&api_parameter(function, i)->type))
            break;
        if (!is_given_length(function, size))
            continue;
        bool is_capacity = name_has(size->name, WORDS_OUTPUT_SIZE);
        if (buffer == source && !is_capacity)
            return source->uses & USE_MEASURED && i == api_arity(function) - 1 ? NOT_GROUPED : i;
        if (buffer == target && (is_capacity || source->partner != API_NO_PARTNER))
            found = found == API_NO_PARTNER || name_has(size->name, WORDS_CAPACITY) ? i : found;
    }
    return buffer == target && source->partner != API_NO_PARTNER ? found : NOT_GROUPED;
}

/* As in (name, block_size): the size is named for something else, and measures nothing. */
static bool is_of_something_else(const ApiParameter *buffer, const ApiParameter *size)
{
    return size && name_has(buffer->name, WORDS_KEY) && strchr(size->name, '_') &&
           !name_shared_words(buffer->name, size->name) && size->uses &&
           !(size->uses & (USE_SIZES | USE_INDEX | USE_UNSEEN));
}

static bool is_loop_bound(const ApiParameter *number)
{
    return number && !number->type.pointers && !number->type.is_reference &&
           number->uses & USE_SIZES &&
           (is_named_length(number) || name_has(number->type.spelling, WORDS_SIZE_TYPE));
}

/* As in (string, count, matches), where the string ends by itself and the array does not. */
static bool counts_what_follows(const ApiFunction *function, int position)
{
    const ApiParameter *array = unassigned(function, position + 1);
    const ApiParameter *text = position > 0 ? api_parameter(function, position - 1) : NULL;
    return array && text && text->type.kind == KIND_CHAR &&
           text->uses & (USE_MEASURED | USE_SCANNED) &&
           is_loop_bound(unassigned(function, position)) && array->type.pointers == 1 &&
           !roles_is_buffer(&array->type) && array->uses & USE_ADVANCED &&
           !is_given_length(function, unassigned(function, position + 2));
}

/* The position of the parameter that gives the size of the buffer at `position`. */
static int find_size(const ApiFunction *function, int position)
{
    const ApiParameter *buffer = api_parameter(function, position);
    for (int i = 0; *buffer->name && i < api_arity(function); i++) {
        const ApiParameter *other = unassigned(function, i);
        if (is_given_length(function, other) && strlen(buffer->name) > 1 &&
            g_str_has_prefix(other->name, buffer->name))
            return i;
    }
    int grouped = find_grouped_size(function, position);
    if (grouped != NOT_GROUPED)
        return grouped;
    const ApiParameter *next = unassigned(function, position + 1);
    if (is_of_something_else(buffer, next) || counts_what_follows(function, position + 1))
        return API_NO_PARTNER;
    if (is_given_length(function, next) || is_end(buffer, next))
        return position + 1;
    bool follows_array = position > 1 && api_parameter(function, position - 2)->role == ROLE_ARRAY;
    if (is_given_length(function, unassigned(function, position - 1)) && !follows_array)
        return position - 1;
    if (is_likely_length(buffer, next))
        return position + 1;

    /* As in (data, flags, length), or (data, offset, length) with an offset of zero. */
    const ApiParameter *further = unassigned(function, position + 2);
    bool is_apart = next && !next->type.pointers && is_given_length(function, further) &&
                    name_ends(further->name, WORDS_BYTE_LENGTH) && !(buffer->uses & USE_MEASURED);
    return is_apart ? position + 2 : API_NO_PARTNER;
}

/* As in fwrite, or in the other order as in qsort. */
static bool are_factors(const char *one, const char *other)
{
    return (name_has(one, WORDS_SIZE) && name_has(other, WORDS_COUNT)) ||
           (name_has(one, WORDS_COUNT) && name_ends(other, WORDS_SIZE));
}

static void pair(ApiFunction *function, int position, int size_position)
{
    ApiParameter *size = api_parameter(function, size_position);
    api_parameter(function, position)->partner = size_position;
    size->partner = position;
    size->role = roles_is_buffer(&size->type) ? ROLE_END : ROLE_LENGTH;

    ApiParameter *next = unassigned(function, size_position + 1);
    const ApiParameter *after = unassigned(function, size_position + 2);
    if (next && next->type.kind == KIND_INTEGER && !next->type.pointers &&
        are_factors(size->name, next->name) && !(after && roles_is_buffer(&after->type)))
        next->role = ROLE_COUNT;
}

static bool has_constant_memory(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiType *type = &api_parameter(function, i)->type;
        if (roles_is_buffer(type) && type->is_const)
            return true;
    }
    return false;
}

/* As in read(object, buffer, size): the data comes from the object, whatever else is done. */
static bool is_fetched_into(const ApiFunction *function, const ApiParameter *buffer)
{
    const char *name = name_unqualified(function->name);
    bool has_source = function->form == FORM_METHOD || api_find_role(function, ROLE_COUNT) ||
                      api_parameter(function, 0)->type.kind == KIND_RECORD;
    return has_source && buffer->partner != API_NO_PARTNER &&
           buffer->uses & (USE_WRITTEN | USE_UNSEEN) &&
           (name_ends(name, WORDS_READ) || name_has(name, WORDS_FETCHING));
}

/* Room of no stated size after the input, in which nothing looks for a terminator. */
static bool is_bare_room(const ApiFunction *function, const ApiParameter *buffer)
{
    unsigned as_text = USE_MEASURED | USE_SCANNED | USE_ZERO_SOUGHT | USE_UNSEEN | USE_FREED;
    bool is_only_read = (buffer->uses & (USE_READ | USE_WRITTEN)) == USE_READ;
    return buffer->partner == API_NO_PARTNER && !buffer->type.extent &&
           buffer != api_parameter(function, 0) && buffer->uses & USE_ADVANCED &&
           !(buffer->uses & as_text) && !is_only_read;
}

/* As in convert(input, length, room). */
static bool follows_sized_input(const ApiFunction *function, const ApiParameter *buffer)
{
    for (int i = 0; api_parameter(function, i) != buffer; i++) {
        const ApiParameter *input = api_parameter(function, i);
        if (input->type.is_const && input->partner != API_NO_PARTNER)
            return buffer->uses & USE_WRITTEN && !(buffer->uses & (USE_MEASURED | USE_SCANNED));
    }
    return false;
}

/* A buffer that is both read and written is scratch space if the input comes from elsewhere. */
static bool is_output(const ApiFunction *function, const ApiParameter *buffer)
{
    if (buffer->type.is_const)
        return false;
    bool is_only_read =
        (buffer->uses & (USE_READ | USE_WRITTEN | USE_UNSEEN | USE_KEPT)) == USE_READ;
    if (name_has(function->name, WORDS_PRINTING) && !(buffer->uses & USE_MEASURED) && !is_only_read)
        return true;
    /* In write(object, buffer, size) the buffer is the source, but not where it leads or lacks a
     * size. */
    bool is_target = buffer == api_parameter(function, 0) || buffer->partner == API_NO_PARTNER;
    if (is_target && name_has(function->name, WORDS_WRITE) && has_kind(function, KIND_RECORD) &&
        (buffer->uses & (USE_WRITTEN | USE_MEASURED)) == USE_WRITTEN)
        return true;
    if (is_fetched_into(function, buffer) || is_bare_room(function, buffer) ||
        follows_sized_input(function, buffer))
        return true;
    bool is_read = buffer->uses & (USE_READ | USE_UNSEEN) || !is_defined(function);
    bool is_written = buffer->uses & (USE_WRITTEN | USE_UNSEEN) || !is_defined(function);
    bool is_scratch = buffer->uses & USE_WRITTEN && buffer->partner != API_NO_PARTNER &&
                      !(buffer->uses & USE_MEASURED) && has_constant_memory(function);
    return is_scratch || (is_written && (!is_read || name_has(buffer->name, WORDS_OUTPUT)));
}

/* Whether some number counts what the function goes through, as a width and a height do. */
static bool has_dimension(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        if (api_parameter(function, i)->uses & (USE_SIZES | USE_INDEX))
            return true;
    }
    return false;
}

/* A name that the library holds on to for its messages, and never goes through itself. */
static bool is_label(const ApiFunction *function, const ApiParameter *buffer)
{
    return is_defined(function) && buffer->type.is_const && buffer->type.kind != KIND_VOID &&
           !buffer->type.extent && !(buffer->uses & USE_ADVANCED) &&
           name_has(buffer->name, WORDS_KEY) &&
           (has_kind(function, KIND_STREAM) || has_kind(function, KIND_FUNCTION));
}

static bool is_terminated(const ApiFunction *function, const ApiParameter *buffer)
{
    if (buffer->type.kind == KIND_VOID)
        return false;
    if (buffer->uses & USE_MEASURED)
        return true;
    bool seeks_zero =
        buffer->uses & USE_ZERO_SOUGHT && buffer->type.is_const && !has_dimension(function);
    if (buffer->partner == API_NO_PARTNER)
        return !buffer->type.extent &&
               (buffer->type.kind == KIND_CHAR || buffer->uses & USE_SCANNED || seeks_zero);
    return comment_says(function->comment, PHRASE_TERMINATED);
}

static bool is_context(const ApiFunction *function, const ApiParameter *parameter)
{
    if (parameter->type.kind != KIND_VOID)
        return false;
    /* The library's own callbacks may well use what they find in the same field. */
    bool is_handed_back = has_kind(function, KIND_FUNCTION) &&
                          (parameter->uses & (USE_KEPT | USE_ADVANCED | USE_FREED)) == USE_KEPT;
    if (is_handed_back || (is_defined(function) && !parameter->uses))
        return true;
    if (parameter->uses & (USE_READ | USE_WRITTEN | USE_FREED))
        return false;
    return has_kind(function, KIND_FUNCTION) ||
           (is_defined(function) && name_has(parameter->name, WORDS_CONTEXT));
}

static void assign_memory(ApiFunction *function, int position)
{
    ApiParameter *buffer = api_parameter(function, position);
    int size = buffer->type.extent ? API_NO_PARTNER : find_size(function, position);
    if (size != position + 1 && is_context(function, buffer) && !buffer->type.is_const) {
        buffer->role = ROLE_CONTEXT;
        return;
    }
    const char *size_name = size == API_NO_PARTNER ? "other_" : api_parameter(function, size)->name;
    if (is_label(function, buffer) && strchr(size_name, '_') &&
        !g_str_has_prefix(size_name, buffer->name)) {
        buffer->role = ROLE_STRING;
        return;
    }
    if (size != API_NO_PARTNER)
        pair(function, position, size);

    bool is_sized = size != API_NO_PARTNER || buffer->type.extent;
    bool is_one_byte = buffer->type.kind == KIND_BYTE && is_defined(function) &&
                       (buffer->uses & ~(unsigned)USE_TESTED) == USE_WRITTEN &&
                       !name_has(buffer->name, WORDS_BUFFER);
    if (is_output(function, buffer))
        buffer->role = !is_sized && is_one_byte ? ROLE_RESULT : ROLE_OUTPUT;
    else if (is_terminated(function, buffer))
        buffer->role = ROLE_STRING;
    else if (is_sized || buffer->type.is_const || buffer->type.kind == KIND_BYTE)
        buffer->role = ROLE_BYTES;
}

/* The length beside an array of structs may as well be that of all that they point to. */
static bool is_count_of(const ApiParameter *array, const ApiParameter *length)
{
    return name_has(length->name, WORDS_COUNT) || length->uses & USE_INDEX ||
           (*array->name && g_str_has_prefix(length->name, array->name));
}

/* A length that nothing before it has claimed. */
static bool follows_count(const ApiFunction *function, int position)
{
    return is_loop_bound(unassigned(function, position - 1)) &&
           api_parameter(function, position)->uses & USE_ADVANCED;
}

/* Whether it points to several numbers or structs, and not to one. */
static bool is_array(const Api *api, const ApiFunction *function, int position)
{
    const ApiParameter *parameter = api_parameter(function, position);
    ApiKind kind = parameter->type.kind;
    bool is_plain =
        kind == KIND_INTEGER || kind == KIND_REAL || kind == KIND_ENUM || kind == KIND_RECORD;
    if (!is_plain || parameter->type.pointers != 1 || !parameter->type.size)
        return false;
    if (parameter->type.extent)
        return true;
    bool is_counted = is_given_length(function, unassigned(function, position + 1)) ||
                      follows_count(function, position);
    bool is_advanced = parameter->uses & USE_ADVANCED;
    if (parameter->type.kind == KIND_RECORD) {
        const ApiRecord *record = api_record(api, parameter->type.base);
        /* The first is most often the object that the function works on. */
        bool are_elements = record && parameter->type.is_const &&
                            (!record->holds_pointers || api_span(record).bytes);
        return is_counted && is_advanced && (position > 0 || are_elements);
    }
    return is_advanced || (is_counted && !is_named_length(parameter));
}

static bool is_descriptor(const ApiFunction *function, const ApiParameter *parameter)
{
    bool is_file_of_name = name_ends(function->name, WORDS_DESCRIPTOR) &&
                           g_str_equal(parameter->type.spelling, "int") && !parameter->mask &&
                           !api_find_role(function, ROLE_DESCRIPTOR);
    return parameter->type.kind == KIND_INTEGER &&
           (parameter->uses & USE_DESCRIPTOR || name_has(parameter->name, WORDS_DESCRIPTOR) ||
            is_file_of_name);
}

/* A mask of whole bytes takes a number apart, and tests no flags. */
static bool has_flags(const ApiParameter *parameter)
{
    return parameter->mask && (parameter->mask & 0xff) != 0xff &&
           !(parameter->uses & USE_DIVISOR) && !name_has(parameter->name, WORDS_LENGTH_OR_VALUE);
}

/* The bits of an enum in which each has a name, and no other bit occurs; or 0. */
static unsigned bits_of(const ApiEnum *enumeration)
{
    unsigned named = 0, all = 0;
    for (guint i = 0; enumeration && i < enumeration->constants->len; i++) {
        int value = ((const ApiConstant *)enumeration->constants->pdata[i])->value;
        if (value <= 0 || value == G_MAXINT)
            continue;
        all |= (unsigned)value;
        named |= value & (value - 1) ? 0 : (unsigned)value;
    }
    /* One that merely counts has the powers of two as well, but more numbers between them. */
    guint count = enumeration ? enumeration->constants->len : 0;
    bool counts = count >= 4 && count > all / 2 + 1 && (named & 3) == 3;
    return named == all && !counts ? named : 0;
}

/* The body must test the bits too, since sizes and alignments are also powers of two. */
static ApiRole role_of_enum(const Api *api, ApiParameter *parameter)
{
    unsigned bits = bits_of(api_enum(api, parameter->type.base));
    bool are_bits = bits & (bits - 1) && parameter->mask & bits;
    if (are_bits)
        parameter->mask = bits;
    return are_bits || (parameter->mask && name_has(parameter->type.spelling, WORDS_FLAGS))
               ? ROLE_FLAGS
               : ROLE_CHOICE;
}

static ApiRole role_of_number(const Api *api, const ApiFunction *function, ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    if (type->kind == KIND_BOOL || name_has(type->spelling, WORDS_BOOLEAN))
        return ROLE_CHOICE;
    if (type->kind == KIND_ENUM)
        return role_of_enum(api, parameter);
    if (type->kind == KIND_REAL)
        return ROLE_NUMBER;
    if (is_descriptor(function, parameter))
        return ROLE_DESCRIPTOR;
    if (parameter->mask && name_has(parameter->name, WORDS_FLAGS))
        return ROLE_FLAGS;
    if (parameter->uses & USE_INDEX || name_has(parameter->name, WORDS_INDEX))
        return ROLE_INDEX;
    return has_flags(parameter) ? ROLE_FLAGS : ROLE_NUMBER;
}

static ApiRole role_by_type(const Api *api, const ApiFunction *function, ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    int levels = type->pointers + (type->is_reference && !type->is_const);
    switch (type->kind) {
    case KIND_FUNCTION:
        return type->pointers <= 1 ? ROLE_CALLBACK : ROLE_UNKNOWN;
    case KIND_STREAM:
        return ROLE_STREAM;
    case KIND_CONTAINER:
    case KIND_VIEW:
        if (levels == 0 || (levels == 1 && type->is_const))
            return ROLE_BYTES;
        if (levels > 1)
            return ROLE_UNKNOWN;
        /* It is edited in place, unless the input comes from elsewhere or its name says "out". */
        return api_takes_input(function) || name_has(parameter->name, WORDS_OUTPUT_OR_ERROR)
                   ? ROLE_RESULT
                   : ROLE_BYTES;
    case KIND_RECORD:
        if (levels <= 1)
            return ROLE_OBJECT;
        break;
    case KIND_OTHER:
    case KIND_ARGUMENTS:
        return ROLE_UNKNOWN;
    default:
        if (levels == 0)
            return role_of_number(api, function, parameter);
        if (levels == 1)
            return type->kind == KIND_VOID || type->is_const ? ROLE_UNKNOWN : ROLE_RESULT;
    }
    /* A pointer to a pointer is a result unless it is also a cursor or a list to be read. */
    bool is_set = !is_defined(function) || parameter->uses & USE_WRITTEN ||
                  (parameter->uses & ~(unsigned)USE_TESTED) == USE_UNSEEN;
    bool is_cursor = type->kind != KIND_RECORD && type->is_const && parameter->uses & USE_READ;
    return levels == 2 && is_set && !is_cursor && !(parameter->uses & USE_ADVANCED) ? ROLE_RESULT
                                                                                    : ROLE_UNKNOWN;
}

static void assign_array(const Api *api, ApiFunction *function, int position)
{
    ApiParameter *array = api_parameter(function, position);
    const ApiRecord *record = api_record(api, array->type.base);
    if (record && record->is_class)
        return;
    bool is_given = api_is_named(function, WORDS_STORING);
    array->role = array->type.is_const || is_given ? ROLE_ARRAY : ROLE_OUTPUT;
    const ApiParameter *next = unassigned(function, position + 1);
    if (!array->type.extent && is_given_length(function, next) &&
        (!record || !api_span(record).bytes || is_count_of(array, next)))
        pair(function, position, position + 1);
    else if (!array->type.extent && follows_count(function, position))
        pair(function, position, position - 1);
}

static bool counts_words(const ApiFunction *function, int position)
{
    const ApiParameter *count = unassigned(function, position);
    return count && !count->type.pointers && !count->type.is_reference &&
           is_integer(&count->type) &&
           (name_has(count->name, WORDS_WORD_COUNT) || is_named_length(count));
}

/* Strings that it goes through, with their number on either side. */
static void assign_word_list(ApiFunction *function, int position)
{
    ApiParameter *list = api_parameter(function, position);
    int count = counts_words(function, position + 1) ? position + 1 : position - 1;
    if (!counts_words(function, count) || list->uses & (USE_FREED | USE_ADOPTED))
        return;
    bool is_command_line = name_has(api_parameter(function, count)->name, WORDS_WORD_COUNT);
    bool is_only_read =
        (list->uses & (USE_READ | USE_ADVANCED | USE_WRITTEN)) == (USE_READ | USE_ADVANCED);
    if (is_command_line || is_only_read) {
        list->role = ROLE_ARRAY;
        pair(function, position, count);
    }
}

static bool is_wide_string(const ApiFunction *function, int position)
{
    const ApiType *type = &api_parameter(function, position)->type;
    return api_is_wide(type) && type->is_const && !type->extent &&
           !is_given_length(function, unassigned(function, position + 1)) &&
           !is_given_length(function, unassigned(function, position - 1));
}

void roles_assign(const Api *api, ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++)
        assign_special_text(function, i);
    for (int i = 0; i < api_arity(function); i++) {
        if (!unassigned(function, i))
            continue;
        if (roles_is_buffer(&api_parameter(function, i)->type))
            assign_memory(function, i);
        else if (is_wide_string(function, i))
            api_parameter(function, i)->role = ROLE_STRING;
        else if (api_is_word_list(&api_parameter(function, i)->type))
            assign_word_list(function, i);
        else if (is_array(api, function, i))
            assign_array(api, function, i);
    }
    for (int i = 0; i < api_arity(function); i++) {
        ApiParameter *parameter = unassigned(function, i);
        if (parameter && !roles_is_buffer(&parameter->type))
            parameter->role = role_by_type(api, function, parameter);
    }
}

static bool is_unsized_input(const ApiParameter *parameter)
{
    return (parameter->role == ROLE_BYTES || parameter->role == ROLE_STRING) &&
           parameter->partner == API_NO_PARTNER && parameter->type.kind == KIND_BYTE &&
           parameter->type.is_const && parameter->type.pointers == 1 && !parameter->type.extent;
}

void roles_follow_convention(const Api *api)
{
    /* By spelling, how many more are strings than are not. */
    g_autoptr(GHashTable) leads = g_hash_table_new(g_str_hash, g_str_equal);
    for (int is_counted = 0; is_counted <= 1; is_counted++) {
        for (guint i = 0; i < api->functions->len; i++) {
            const ApiFunction *function = api->functions->pdata[i];
            for (int j = 0; j < api_arity(function); j++) {
                ApiParameter *parameter = api_parameter(function, j);
                if (!is_unsized_input(parameter))
                    continue;
                char *spelling = (char *)parameter->type.spelling;
                int lead = GPOINTER_TO_INT(g_hash_table_lookup(leads, spelling));
                int vote = parameter->role == ROLE_STRING ? 1 : -1;
                if (!is_counted)
                    g_hash_table_insert(leads, spelling, GINT_TO_POINTER(lead + vote));
                else if (lead >= MIN_LEAD_OF_STRINGS && !has_dimension(function))
                    parameter->role = ROLE_STRING;
            }
        }
    }
}

#include "types.h"

#include "apimodel/name.h"
#include "callbacks.h"
#include "cursor.h"
#include "visibility.h"

#include <string.h>

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static bool is_reference(CXType type)
{
    return type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
}

/* What a pointer, reference or array is of, under the name that was written if there is one. */
static CXType inner_type(CXType type)
{
    CXType inner = is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
    if (inner.kind != CXType_Invalid)
        return inner;
    CXType canonical = clang_getCanonicalType(type);
    return is_array(canonical) ? clang_getArrayElementType(canonical)
                               : clang_getPointeeType(canonical);
}

/* Whether the type, as written, means the same at file scope. */
static bool is_written_globally(CXType type)
{
    while (type.kind == CXType_Pointer || is_array(type))
        type = inner_type(type);
    CXCursor declaration = clang_getTypeDeclaration(type);
    if (!clang_isDeclaration(declaration.kind))
        return type.kind <= CXType_LastBuiltin && type.kind >= CXType_FirstBuiltin;
    return cursor_qualified_name(declaration) == cursor_name(declaration) &&
           clang_Type_getNumTemplateArguments(type) <= 0;
}

static const char *spell(const Api *api, CXType type)
{
    const char *written = cursor_spell(type);
    bool is_portable = !api_is_cpp(api) || is_written_globally(type) ||
                       g_regex_match_simple("^(const )?std::[\\w:]+[ *]*$", written, 0, 0);
    return is_portable ? written : cursor_spell(clang_getCanonicalType(type));
}

static bool is_byte(CXType type)
{
    type = clang_getCanonicalType(type);
    return type.kind == CXType_UChar || type.kind == CXType_SChar || type.kind == CXType_Char_S ||
           type.kind == CXType_Char_U ||
           g_str_equal(cursor_qualified_name(clang_getTypeDeclaration(type)), "std::byte");
}

static ApiKind kind_of_record(CXType type)
{
    static const struct {
        const char *name;
        ApiKind kind;
        bool needs_bytes;
    } standard[] = {
        {"_IO_FILE", KIND_STREAM},
        {"__va_list_tag", KIND_ARGUMENTS},
        {"std::__va_list", KIND_ARGUMENTS},
        {"__va_list", KIND_ARGUMENTS},
        {"std::basic_istream", KIND_STREAM},
        {"std::basic_ostream", KIND_STREAM},
        {"std::basic_string", KIND_CONTAINER, true},
        {"std::vector", KIND_CONTAINER, true},
        {"std::basic_string_view", KIND_VIEW, true},
        {"std::span", KIND_VIEW, true},
    };
    const char *name = cursor_qualified_name(clang_getTypeDeclaration(type));
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
        if (g_str_equal(name, standard[i].name) &&
            (!standard[i].needs_bytes || is_byte(clang_Type_getTemplateArgumentAsType(type, 0))))
            return standard[i].kind;
    }
    return KIND_RECORD;
}

static ApiKind kind_of(CXType canonical)
{
    switch (canonical.kind) {
    case CXType_Void:
        return KIND_VOID;
    case CXType_Bool:
        return KIND_BOOL;
    case CXType_Char_S:
    case CXType_Char_U:
        return KIND_CHAR;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
        return KIND_REAL;
    case CXType_FunctionProto:
        return KIND_FUNCTION;
    case CXType_Record:
        return kind_of_record(canonical);
    default:
        if (is_byte(canonical))
            return KIND_BYTE;
        if (canonical.kind == CXType_Enum)
            return KIND_ENUM;
        return canonical.kind > CXType_Bool && canonical.kind <= CXType_Int128 ? KIND_INTEGER
                                                                               : KIND_OTHER;
    }
}

static bool is_named_as_handle(CXCursor alias)
{
    return clang_isDeclaration(alias.kind) && api_is_code(cursor_qualified_name(alias)) &&
           !name_has(cursor_name(alias), WORDS_UNTYPED_POINTER);
}

/* An alias of void * that stands for an object, as opposed to one that stands for any memory. */
static bool is_handle(CXType type)
{
    CXType canonical = clang_getCanonicalType(type);
    if (canonical.kind != CXType_Pointer)
        return false;
    CXType pointee = clang_getPointeeType(canonical);
    return pointee.kind == CXType_Void && !clang_isConstQualifiedType(pointee) &&
           is_named_as_handle(clang_getTypeDeclaration(type));
}

static void add_enum(Api *api, CXType type, const char *name)
{
    if (api_enum(api, name))
        return;
    ApiEnum *enumeration = api_add_enum(api, name);
    g_autoptr(GArray) children = cursor_children(clang_getTypeDeclaration(type));
    for (guint i = 0; i < children->len; i++) {
        CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind != CXCursor_EnumConstantDecl)
            continue;
        ApiConstant *constant = api_add_constant(api, enumeration);
        constant->name = api_is_cpp(api) ? cursor_qualified_name(child) : cursor_name(child);
        constant->value = (int)clang_getEnumConstantDeclValue(child);
    }
}

static enum CXVisitorResult find_pointer(CXCursor field, void *found)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(field));
    while (is_array(type))
        type = inner_type(type);
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, find_pointer, found);
    else if (type.kind == CXType_Pointer && !clang_isConstQualifiedType(inner_type(type)))
        *(bool *)found = true;
    return CXVisit_Continue;
}

/* libclang shows no members of a template's instance, so the template's stand in for them. */
static GArray *members_of(CXCursor definition)
{
    CXCursor pattern = clang_getCursorDefinition(clang_getSpecializedCursorTemplate(definition));
    return cursor_children(clang_Cursor_isNull(pattern) ? definition : pattern);
}

static const char *add_parent(Api *api, CXCursor definition)
{
    g_autoptr(GArray) members = members_of(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        CXType type = clang_getCanonicalType(clang_getCursorType(member));
        if (member.kind == CXCursor_CXXBaseSpecifier && type.kind == CXType_Record &&
            clang_getCXXAccessSpecifier(member) == CX_CXXPublic)
            return types_add_record(api, type);
    }
    return "";
}

static bool has_virtual_destructor(CXCursor definition)
{
    g_autoptr(GArray) members = cursor_children(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (member.kind == CXCursor_Destructor)
            return clang_CXXMethod_isVirtual(member);
    }
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        CXType type = clang_getCanonicalType(clang_getCursorType(member));
        if (member.kind == CXCursor_CXXBaseSpecifier &&
            has_virtual_destructor(clang_getTypeDeclaration(type)))
            return true;
    }
    return false;
}

static bool is_deletable(CXCursor definition)
{
    g_autoptr(GArray) members = members_of(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        bool is_destructor = member.kind == CXCursor_Destructor;
        if ((is_destructor || g_str_equal(cursor_name(member), "operator delete")) &&
            !visibility_is_allowed(member))
            return false;
    }
    return !clang_CXXRecord_isAbstract(definition) || has_virtual_destructor(definition);
}

static bool is_constructible(CXCursor definition)
{
    bool has_constructor = false;
    bool has_default = false;
    g_autoptr(GArray) members = members_of(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (member.kind == CXCursor_Destructor && !visibility_is_allowed(member))
            return false;
        has_constructor |= member.kind == CXCursor_Constructor;
        has_default |=
            clang_CXXConstructor_isDefaultConstructor(member) && visibility_is_allowed(member);
    }
    return !clang_CXXRecord_isAbstract(definition) && (has_default || !has_constructor);
}

static void add_fields(Api *api, ApiRecord *record, CXCursor definition)
{
    g_autoptr(GArray) members = cursor_children(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (member.kind != CXCursor_FieldDecl || !visibility_is_allowed(member) ||
            !api_is_code(cursor_name(member)))
            continue;
        ApiField *field = api_add_field(api, record);
        field->name = cursor_name(member);
        types_describe_variable(api, member, &field->type);
    }
}

/* Adds those of a class and its bases that none has overridden. `met` has the names seen so far. */
static void find_pure_methods(CXCursor definition, GHashTable *met, GArray *methods)
{
    g_autoptr(GArray) members = cursor_children(definition);
    for (guint i = members->len; i-- > 0;) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (member.kind == CXCursor_CXXBaseSpecifier)
            find_pure_methods(
                clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(member))), met,
                methods);
        else if (member.kind != CXCursor_Destructor && clang_CXXMethod_isVirtual(member) &&
                 g_hash_table_add(met, (char *)cursor_text(clang_getCursorDisplayName(member))) &&
                 clang_CXXMethod_isPureVirtual(member))
            g_array_prepend_val(methods, member);
    }
}

static bool can_be_derived_from(CXCursor definition)
{
    bool has_constructor = false;
    bool has_default = false;
    g_autoptr(GArray) members = cursor_children(definition);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        bool is_private = clang_getCXXAccessSpecifier(member) == CX_CXXPrivate ||
                          clang_getCursorAvailability(member) == CXAvailability_NotAvailable;
        if (member.kind == CXCursor_Destructor && is_private)
            return false;
        has_constructor |= member.kind == CXCursor_Constructor;
        has_default |= clang_CXXConstructor_isDefaultConstructor(member) && !is_private;
    }
    return has_default || !has_constructor;
}

static void add_methods(Api *api, ApiRecord *record, CXCursor definition)
{
    if (!clang_CXXRecord_isAbstract(definition) || !can_be_derived_from(definition))
        return;
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(CXCursor));
    find_pure_methods(definition, met, methods);
    for (guint i = 0; i < methods->len; i++) {
        CXCursor cursor = g_array_index(methods, CXCursor, i);
        ApiField *method = api_add_method(api, record);
        method->name = api_is_code(cursor_name(cursor)) ? cursor_name(cursor) : "";
        types_describe_variable(api, cursor, &method->type);
        method->type.is_const = clang_CXXMethod_isConst(cursor);
    }
}

static const char *base_name(CXType type)
{
    const char *name = cursor_spell(clang_getUnqualifiedType(clang_getCanonicalType(type)));
    return api_is_code(name) && !strstr(name, "(unnamed") && !strstr(name, "(anonymous") ? name
                                                                                         : "";
}

const char *types_add_record(Api *api, CXType type)
{
    type = clang_getCanonicalType(type);
    const char *name = base_name(type);
    if (!*name || api_record(api, name))
        return name;
    ApiRecord *record = api_add_record(api, name);
    CXCursor declaration = clang_getTypeDeclaration(type);
    /* A standard container that was only ever named has no definition yet, but can be made. */
    if (g_regex_match_simple("^std::(vector|(unordered_)?(map|set)|list|deque)<", name, 0, 0)) {
        record->is_complete = record->is_class = record->is_constructible = true;
        record->is_deletable = true;
    } else if (clang_Type_getSizeOf(type) >= 0) {
        record->is_complete = true;
        record->is_class = !clang_isPODType(type);
        record->is_constructible = is_constructible(declaration);
        record->is_deletable = is_deletable(declaration);
        clang_Type_visitFields(type, find_pointer, &record->holds_pointers);
        if (!cursor_is_system(declaration)) {
            record->parent = add_parent(api, declaration);
            add_methods(api, record, declaration);
            add_fields(api, record, declaration);
        } else if (g_str_equal(cursor_name(declaration), "iovec")) {
            add_fields(api, record, declaration);
        }
    }
    return name;
}

/* Leaves the signature empty if a definition could not be written by putting names after types. */
static void describe_signature(Api *api, CXType function, GPtrArray *signature)
{
    for (int i = -1; i < clang_getNumArgTypes(function); i++) {
        CXType part = i < 0 ? clang_getResultType(function) : clang_getArgType(function, (guint)i);
        const char *spelling = spell(api, part);
        if (!api_is_code(spelling) || strpbrk(spelling, "([") ||
            clang_isFunctionTypeVariadic(function)) {
            g_ptr_array_set_size(signature, 0);
            return;
        }
        g_ptr_array_add(signature, (char *)spelling);
    }
}

static void describe_base(Api *api, CXType type, ApiType *described)
{
    CXType canonical = clang_getCanonicalType(type);
    described->kind = kind_of(canonical);
    described->base = base_name(canonical);
    described->is_const |= (bool)clang_isConstQualifiedType(canonical);
    if (described->kind == KIND_FUNCTION) {
        describe_signature(api, type, described->signature);
        return;
    }
    if (!*described->base)
        described->kind = KIND_OTHER;
    if (described->kind != KIND_VOID && described->kind != KIND_OTHER)
        described->size = (int)CLAMP(clang_Type_getSizeOf(canonical), 0, G_MAXINT);
    if (described->kind == KIND_RECORD)
        types_add_record(api, canonical);
    if (described->kind == KIND_ENUM)
        add_enum(api, canonical, described->base);
}

static void describe_spellings(Api *api, CXType type, ApiType *described)
{
    CXType canonical = clang_getCanonicalType(type);
    described->spelling = spell(api, clang_getUnqualifiedType(type));
    if (canonical.kind == CXType_Pointer || is_array(canonical))
        described->pointee = spell(api, clang_getUnqualifiedType(inner_type(type)));
    if (is_array(canonical)) {
        bool is_const = clang_isConstQualifiedType(canonical);
        g_autofree char *decayed =
            g_strconcat(is_const ? "const " : "", described->pointee, " *", NULL);
        described->spelling = api_text(api, decayed);
        described->extent = (int)CLAMP(clang_getArraySize(canonical), 0, G_MAXINT);
        described->is_const = is_const;
    }
}

/* The cursor whose children declare the parameters of a function type, or the null cursor. */
static CXCursor find_declarator(CXCursor declaration, GString *names)
{
    g_string_append_printf(names, "%s ", cursor_name(declaration));
    CXCursor alias = clang_getNullCursor();
    g_autoptr(GArray) children = cursor_children(declaration);
    for (guint i = 0; i < children->len; i++) {
        CXCursor child = g_array_index(children, CXCursor, i);
        if (child.kind == CXCursor_ParmDecl)
            return declaration;
        if (child.kind == CXCursor_TypeRef)
            alias = clang_getCursorReferenced(child);
    }
    bool is_alias = alias.kind == CXCursor_TypedefDecl || alias.kind == CXCursor_TypeAliasDecl;
    return is_alias ? find_declarator(alias, names) : clang_getNullCursor();
}

static void describe_parts(Api *api, CXType function, CXCursor variable, ApiType *described)
{
    types_describe(api, clang_getResultType(function), &api_add_part(api, described)->type);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GArray) declared = cursor_parameters(find_declarator(variable, names));
    for (int i = 0; i < clang_getNumArgTypes(function); i++) {
        ApiParameter *part = api_add_part(api, described);
        types_describe(api, clang_getArgType(function, (guint)i), &part->type);
        if ((int)declared->len == clang_getNumArgTypes(function) &&
            api_is_code(cursor_name(g_array_index(declared, CXCursor, i))))
            part->name = cursor_name(g_array_index(declared, CXCursor, i));
    }
    callbacks_assign(described->parts, names->str);
}

static void describe(Api *api, CXType type, CXCursor variable, ApiType *described)
{
    bool is_temporary = clang_getCanonicalType(type).kind == CXType_RValueReference;
    described->is_reference = is_reference(clang_getCanonicalType(type));
    if (described->is_reference)
        type = inner_type(type);
    describe_spellings(api, type, described);

    CXType canonical = clang_getCanonicalType(type);
    while ((canonical.kind == CXType_Pointer || is_array(canonical)) && !is_handle(type)) {
        described->pointers++;
        type = inner_type(type);
        canonical = clang_getCanonicalType(type);
    }
    bool points_to_handle = described->pointers && canonical.kind == CXType_Void &&
                            is_named_as_handle(clang_getTypeDeclaration(type));
    if (is_handle(type) || points_to_handle) {
        described->pointers += !points_to_handle;
        described->is_const |= points_to_handle && clang_isConstQualifiedType(canonical);
        described->kind = KIND_RECORD;
        described->base = cursor_qualified_name(clang_getTypeDeclaration(type));
        if (!api_record(api, described->base))
            api_add_record(api, described->base)->is_void = true;
    } else {
        describe_base(api, type, described);
    }
    if (described->signature->len && described->signature->len <= API_MAX_PARAMETERS)
        describe_parts(api, type, variable, described);

    bool is_writable = api_is_code(described->spelling) && api_is_code(described->pointee);
    if (!is_writable)
        described->spelling = described->pointee = "";
    if (!is_writable || is_temporary ||
        (described->kind != KIND_FUNCTION && strpbrk(described->spelling, "([")))
        described->kind = KIND_OTHER;
}

void types_describe(Api *api, CXType type, ApiType *described)
{
    describe(api, type, clang_getTypeDeclaration(type), described);
}

void types_describe_variable(Api *api, CXCursor variable, ApiType *described)
{
    describe(api, clang_getCursorType(variable), variable, described);
}

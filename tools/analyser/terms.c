#include "terms.h"

#include "cursor.h"
#include "visibility.h"

#include <string.h>

#define MAX_DEPTH 24
#define MAX_TEXT_BYTES 400

static void *identity_of(CXCursor declaration)
{
    return GUINT_TO_POINTER(clang_hashCursor(declaration));
}

const char *terms_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

Terms terms_of(CXCursor definition)
{
    Terms terms = {g_hash_table_new(NULL, NULL), "$this", g_ptr_array_new()};
    for (int i = 0; i < MIN(clang_Cursor_getNumArguments(definition), API_MAX_PARAMETERS); i++)
        g_hash_table_insert(terms.variables,
                            identity_of(clang_Cursor_getArgument(definition, (unsigned)i)),
                            (char *)terms_text("$%d", i));
    return terms;
}

void terms_clear(Terms *terms)
{
    g_hash_table_unref(terms->variables);
    g_ptr_array_unref(terms->files);
}

static const char *declared(Terms *terms, CXCursor declaration, const char *name)
{
    int line = 0;
    g_ptr_array_add(terms->files,
                    (char *)cursor_file(clang_getCanonicalCursor(declaration), &line));
    return visibility_is_allowed(declaration) ? name : NULL;
}

/* In parentheses if it has an operator outside any. */
static const char *operand(Terms *terms, CXCursor expression)
{
    const char *text = terms_spell(terms, expression);
    int depth = 0;
    for (const char *at = text; at && *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && (*at == ' ' || (at == text && strchr("*&!~-", *at))))
            return terms_text("(%s)", text);
    }
    return text;
}

/* The address of the object of a member expression. */
static const char *owner_of(Terms *terms, CXCursor member)
{
    CXCursor base = cursor_first_child(member);
    if (!clang_isExpression(base.kind))
        return terms->receiver;
    const char *object = operand(terms, base);
    return !object || cursor_is_pointer(base) ? object : terms_text("&%s", object);
}

static const char *spell_member(Terms *terms, CXCursor member)
{
    CXCursor field = clang_getCursorReferenced(member);
    const char *owner = owner_of(terms, member);
    const char *name = declared(terms, field, cursor_name(field));
    if (!owner || !name || !*name || !api_is_code(name))
        return NULL;
    return *owner == '&' ? terms_text("%s.%s", owner + 1, name) : terms_text("%s->%s", owner, name);
}

static bool is_writable(CXType type)
{
    CXType pointee = clang_getPointeeType(clang_getCanonicalType(type));
    return pointee.kind != CXType_Invalid && !clang_isConstQualifiedType(pointee);
}

static bool is_member_call(CXCursor call)
{
    return clang_getCursorReferenced(call).kind == CXCursor_CXXMethod &&
           cursor_first_child(call).kind == CXCursor_MemberRefExpr;
}

bool terms_spell_arguments(Terms *terms, CXCursor call, ExpressionArguments arguments)
{
    int count = clang_Cursor_getNumArguments(call);
    if (count != clang_Cursor_getNumArguments(clang_getCursorReferenced(call)) ||
        count > API_MAX_PARAMETERS)
        return false;
    if (is_member_call(call))
        arguments[EXPRESSION_THIS] = owner_of(terms, cursor_first_child(call));
    bool any = arguments[EXPRESSION_THIS];
    for (int i = 0; i < count; i++) {
        guint files = terms->files->len;
        arguments[i] = terms_spell(terms, clang_Cursor_getArgument(call, (unsigned)i));
        any |= arguments[i] != NULL;
        if (!arguments[i])
            g_ptr_array_set_size(terms->files, (int)files);
    }
    return any;
}

/* A helper that only returns an expression stands for that. */
static const char *spell_inlined(Terms *terms, CXCursor definition, const char *const *arguments)
{
    CXCursor statement = cursor_first_child(cursor_last_child(definition));
    if (statement.kind != CXCursor_ReturnStmt)
        return NULL;
    Terms inner = terms_of(definition);
    inner.depth = terms->depth;
    const char *text = terms_spell(&inner, cursor_first_child(statement));
    g_ptr_array_extend(terms->files, inner.files, NULL, NULL);
    terms_clear(&inner);
    g_autofree char *expanded = text ? expression_expand(text, arguments) : NULL;
    return g_intern_string(expanded);
}

static const char *spell_call(Terms *terms, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    ExpressionArguments arguments = {0};
    bool is_method = is_member_call(call);
    if ((callee.kind != CXCursor_FunctionDecl && !is_method) ||
        !terms_spell_arguments(terms, call, arguments))
        return NULL;
    CXCursor first = clang_getCanonicalCursor(callee);
    if (clang_Location_isFromMainFile(clang_getCursorLocation(first)) ||
        !visibility_is_allowed(callee))
        return spell_inlined(terms, clang_getCursorDefinition(callee), arguments);

    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < (unsigned)clang_Cursor_getNumArguments(call); i++) {
        if (!arguments[i] || is_writable(clang_getCursorType(clang_Cursor_getArgument(callee, i))))
            return NULL;
        g_string_append_printf(list, "%s%s", i ? ", " : "", arguments[i]);
    }
    const char *name = !is_method ? declared(terms, callee, cursor_qualified_name(callee))
                       : clang_CXXMethod_isConst(callee)
                           ? spell_member(terms, cursor_first_child(call))
                           : NULL;
    return name ? terms_text("%s(%s)", name, list->str) : NULL;
}

static const char *spell_unary(Terms *terms, CXCursor operation)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(operation);
    bool is_record = clang_getCanonicalType(clang_getCursorType(operation)).kind == CXType_Record;
    if (kind < CXUnaryOperator_AddrOf || kind > CXUnaryOperator_LNot ||
        (kind == CXUnaryOperator_Deref && !is_record))
        return NULL;
    const char *text = operand(terms, cursor_first_child(operation));
    if (text && kind == CXUnaryOperator_AddrOf && g_str_has_prefix(text, "(*"))
        return terms_text("%.*s", (int)strlen(text) - 3, text + 2);
    return text ? terms_text("%s%s", cursor_text(clang_getUnaryOperatorKindSpelling(kind)), text)
                : NULL;
}

static const char *spell_binary(Terms *terms, CXCursor operation)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(operation);
    if (kind != CXBinaryOperator_Mul &&
        (kind < CXBinaryOperator_Add || kind > CXBinaryOperator_LOr))
        return NULL;
    const char *left = operand(terms, cursor_first_child(operation));
    const char *right = left ? operand(terms, cursor_last_child(operation)) : NULL;
    return right ? terms_text("%s %s %s", left,
                              cursor_text(clang_getBinaryOperatorKindSpelling(kind)), right)
                 : NULL;
}

static const char *spell_by_kind(Terms *terms, CXCursor expression)
{
    CXCursor inner = cursor_unwrap(expression);
    CXCursor declaration = clang_getCursorReferenced(inner);
    gint64 number = 0;
    if (inner.kind == CXCursor_DeclRefExpr && declaration.kind == CXCursor_EnumConstantDecl &&
        !clang_Location_isFromMainFile(clang_getCursorLocation(declaration)))
        return declared(terms, declaration, cursor_qualified_name(declaration));
    if (cursor_constant(expression, &number) || cursor_constant(inner, &number))
        return terms_text("%" G_GINT64_FORMAT, number);
    switch (expression.kind) {
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr:
        return terms_spell(terms, cursor_last_child(expression));
    case CXCursor_GNUNullExpr:
    case CXCursor_CXXNullPtrLiteralExpr:
        return "0";
    case CXCursor_CXXThisExpr:
        return terms->receiver;
    case CXCursor_DeclRefExpr:
        return g_hash_table_lookup(terms->variables, identity_of(declaration));
    case CXCursor_MemberRefExpr:
        return spell_member(terms, expression);
    case CXCursor_CallExpr:
        return spell_call(terms, expression);
    case CXCursor_UnaryOperator:
        return spell_unary(terms, expression);
    case CXCursor_BinaryOperator:
        return spell_binary(terms, expression);
    default:
        return NULL;
    }
}

const char *terms_spell(Terms *terms, CXCursor expression)
{
    if (!clang_isExpression(expression.kind) || terms->depth == MAX_DEPTH)
        return NULL;
    terms->depth++;
    const char *text = spell_by_kind(terms, expression);
    terms->depth--;
    return text && strlen(text) <= MAX_TEXT_BYTES ? text : NULL;
}

/* One that names a field or a function is left out, since its files would be lost. */
void terms_define(Terms *terms, CXCursor variable, CXCursor initialiser)
{
    g_ptr_array_set_size(terms->files, 0);
    const char *text = terms_spell(terms, initialiser);
    if (!text || !strchr(text, '$') || terms->files->len)
        return;
    CXType own = clang_getUnqualifiedType(clang_getCanonicalType(clang_getCursorType(variable)));
    CXType given = clang_getUnqualifiedType(
        clang_getCanonicalType(clang_getCursorType(cursor_unwrap(initialiser))));
    if (clang_equalTypes(own, given))
        g_hash_table_insert(terms->variables, identity_of(variable), (char *)text);
}

static gboolean mentions(void *identity G_GNUC_UNUSED, void *text, void *argument)
{
    return strstr(text, argument) != NULL;
}

/* Forgets the variable from which a place is reached, and those that stand for the same. */
static void forget(Terms *terms, CXCursor place)
{
    for (place = cursor_unwrap(place); place.kind != CXCursor_DeclRefExpr;) {
        CXCursor base = cursor_unwrap(cursor_first_child(place));
        if (!clang_isExpression(base.kind)) {
            if (place.kind == CXCursor_MemberRefExpr || place.kind == CXCursor_CXXThisExpr)
                terms->receiver = NULL;
            return;
        }
        place = base;
    }
    CXCursor declaration = clang_getCursorReferenced(place);
    char *text = g_hash_table_lookup(terms->variables, identity_of(declaration));
    if (text)
        g_hash_table_foreach_remove(terms->variables, mentions, text);
}

void terms_forget_changed(Terms *terms, CXCursor node)
{
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(node);
    if (node.kind == CXCursor_CompoundAssignOperator ||
        clang_getCursorBinaryOperatorKind(node) == CXBinaryOperator_Assign ||
        (unary >= CXUnaryOperator_PostInc && unary <= CXUnaryOperator_PreDec))
        forget(terms, cursor_first_child(node));
    if (node.kind != CXCursor_CallExpr)
        return;
    CXCursor callee = clang_getCursorReferenced(node);
    if (is_member_call(node) && !clang_CXXMethod_isConst(callee))
        forget(terms, cursor_first_child(node));
    for (int i = 0; i < clang_Cursor_getNumArguments(node); i++) {
        CXCursor argument = clang_Cursor_getArgument(node, (unsigned)i);
        if (is_writable(clang_getCursorType(argument)) ||
            is_writable(clang_getCursorType(clang_Cursor_getArgument(callee, (unsigned)i))))
            forget(terms, argument);
    }
}

/* Scans the expressions that name, read, write and compute values. */
#include "scan.h"

#include "apimodel/name.h"
#include "cursor.h"

/* Beyond this, a table holds data and no more keywords or functions of interest. */
#define MAX_INITIALISERS 256

/* Something that can be read, assigned to, or have its address taken. */
typedef struct {
    Value *variable;   /* if it is a local variable, or a member of one */
    Value *pointer;    /* else the pointer through which it is reached, if that is tracked */
    const char *field; /* the cursor_key of the member that it is, or NULL */
    bool is_interior;  /* it is only a part of what `pointer` points to */
    bool is_out;       /* it is written *parameter */
} Place;

static bool is_local(CXCursor declaration)
{
    return declaration.kind == CXCursor_ParmDecl ||
           (declaration.kind == CXCursor_VarDecl &&
            clang_Cursor_hasVarDeclGlobalStorage(declaration) != 1);
}

static bool is_reference(CXCursor declaration)
{
    return clang_getCanonicalType(clang_getCursorType(declaration)).kind == CXType_LValueReference;
}

static bool is_array(CXCursor expression)
{
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(expression)).kind;
    return kind == CXType_ConstantArray || kind == CXType_IncompleteArray;
}

static void access_field(Scan *scan, const char *field, Value *value, bool is_store)
{
    if (field && value)
        g_array_append_val(scan->body->accesses, ((FieldAccess){field, value, is_store}));
}

static void note_hook(Scan *scan, const char *field, CXCursor expression)
{
    expression = cursor_unwrap(expression);
    if (expression.kind == CXCursor_UnaryOperator)
        expression = cursor_unwrap(cursor_first_child(expression));
    if (!field || expression.kind != CXCursor_DeclRefExpr)
        return;
    CXCursor function = clang_getCursorReferenced(expression);
    if (cursor_is_function(function))
        g_array_append_val(scan->body->hooks, ((Hook){field, cursor_key(function)}));
}

static bool is_terminal(CXCursor expression)
{
    if (expression.kind != CXCursor_DeclRefExpr)
        return false;
    CXCursor declaration = clang_getCursorReferenced(expression);
    return declaration.kind == CXCursor_VarDecl && cursor_is_system(declaration) &&
           name_has(cursor_name(declaration), WORDS_STANDARD_INPUT);
}

Value *scan_reference(Scan *scan, CXCursor reference)
{
    CXCursor declaration = clang_getCursorReferenced(reference);
    if (is_local(declaration)) {
        Value *variable = scan_variable(scan, clang_hashCursor(declaration));
        scan_use(variable, scan->is_asserting ? USE_ASSERTED : 0);
        return variable;
    }
    if (is_terminal(reference))
        scan->body->effects |= EFFECT_WAITS;
    if (cursor_is_function(declaration) || declaration.kind == CXCursor_VarDecl)
        scan_mention(scan, declaration); /* a global may be a table of functions */
    else
        scan_children(scan, reference);
    return declaration.kind == CXCursor_VarDecl ? scan_new_value(scan, ORIGIN_STATIC) : NULL;
}

static Place place_of(Scan *scan, CXCursor expression);

static Place place_of_member(Scan *scan, CXCursor member)
{
    CXCursor field = clang_getCursorReferenced(member);
    CXCursor base = cursor_first_child(member);
    Place place = {0};
    if (clang_isExpression(base.kind))
        place = cursor_is_pointer(base) ? (Place){.pointer = scan_node(scan, base)}
                                        : place_of(scan, base);
    if (field.kind != CXCursor_FieldDecl)
        return place;

    if (place.variable) {
        place.variable =
            scan_variable(scan, g_direct_hash(place.variable) * 31 ^ clang_hashCursor(field));
        place.variable->origins |= ORIGIN_LOADED;
    }
    place.field = cursor_key(field);
    place.is_interior = true;
    place.is_out = false;
    return place;
}

static Place place_of_element(Scan *scan, CXCursor subscript)
{
    Value *pointer = scan_node(scan, cursor_first_child(subscript));
    CXCursor index = cursor_last_child(subscript);
    gint64 constant = 1;
    if (!cursor_constant(index, &constant) || constant != 0)
        scan_use(pointer, USE_ADVANCED);
    scan_use(scan_node(scan, index), USE_INDEX);
    return (Place){.pointer = pointer};
}

static bool is_dereference(CXCursor expression)
{
    return expression.kind == CXCursor_UnaryOperator &&
           clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_Deref;
}

static Place place_of(Scan *scan, CXCursor expression)
{
    expression = cursor_unwrap(expression);
    if (expression.kind == CXCursor_MemberRefExpr)
        return place_of_member(scan, expression);
    if (expression.kind == CXCursor_ArraySubscriptExpr)
        return place_of_element(scan, expression);
    if (is_dereference(expression)) {
        CXCursor operand = cursor_unwrap(cursor_first_child(expression));
        bool is_out = operand.kind == CXCursor_DeclRefExpr &&
                      clang_getCursorReferenced(operand).kind == CXCursor_ParmDecl;
        return (Place){.pointer = scan_node(scan, operand), .is_out = is_out};
    }

    Value *value = scan_node(scan, expression);
    CXCursor declaration = clang_getCursorReferenced(expression);
    if (expression.kind == CXCursor_DeclRefExpr && is_local(declaration) &&
        !is_reference(declaration))
        return (Place){.variable = value};
    return (Place){.pointer = value, .is_out = declaration.kind == CXCursor_ParmDecl};
}

/* A variable's address is not told apart from the variable, so that out-parameters can set it. */
static Value *address_of(Scan *scan, Place place)
{
    if (place.variable)
        return place.variable;
    if (!place.is_interior)
        return place.pointer;
    Value *address = scan_new_value(scan, place.pointer ? 0 : ORIGIN_LOADED);
    scan_flow(scan, FLOW_INTERIOR, place.pointer, address);
    return address;
}

static bool is_global(Place place)
{
    return place.pointer && place.pointer->origins == ORIGIN_STATIC;
}

static Value *load(Scan *scan, Place place)
{
    scan_use(place.pointer, USE_READ);
    Value *value = place.variable
                       ? place.variable
                       : scan_new_value(scan, is_global(place) ? ORIGIN_STATIC : ORIGIN_LOADED);
    access_field(scan, place.field, value, false);
    return value;
}

static void store(Scan *scan, Place place, Value *value)
{
    scan_use(place.pointer, USE_WRITTEN);
    if (!value)
        return;
    Value *target = place.variable ? place.variable : scan_new_value(scan, 0);
    scan_flow(scan, FLOW_COPY, value, target);
    access_field(scan, place.field, target, true);
    if (place.is_out)
        scan_flow(scan, FLOW_HAND_OUT, target, place.pointer);
    if (!place.variable)
        scan_use(target, place.is_out ? USE_HANDED_OUT : USE_KEPT);
    if (is_global(place))
        scan_use(target, USE_PUBLISHED);
}

void scan_keep_in_field(Scan *scan, CXCursor field, Value *value)
{
    store(scan, (Place){.field = cursor_key(field)}, value);
}

Value *scan_load(Scan *scan, CXCursor expression)
{
    Place place = place_of(scan, expression);
    if (is_array(expression))
        return address_of(scan, place);
    Value *value = load(scan, place);
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(expression)).kind;
    if (place.field && kind == CXType_Pointer)
        scan_flow(scan, FLOW_MEMBER, place.pointer, value);
    else if (!place.field && (kind == CXType_UChar || kind == CXType_SChar ||
                              kind == CXType_Char_S || kind == CXType_Char_U))
        scan_flow(scan, FLOW_BYTE, place.pointer, value);
    return value;
}

Value *scan_unary(Scan *scan, CXCursor operation)
{
    CXCursor operand = cursor_first_child(operation);
    switch (clang_getCursorUnaryOperatorKind(operation)) {
    case CXUnaryOperator_Deref:
        return scan_load(scan, operation);
    case CXUnaryOperator_AddrOf:
        return address_of(scan, place_of(scan, operand));
    case CXUnaryOperator_LNot:
        scan_test(scan, scan_node(scan, operand));
        return NULL;
    case CXUnaryOperator_PostInc:
    case CXUnaryOperator_PostDec:
    case CXUnaryOperator_PreInc:
    case CXUnaryOperator_PreDec: {
        Place place = place_of(scan, operand);
        store(scan, place, NULL);
        Value *value = load(scan, place);
        scan_use(value, cursor_is_pointer(operand) ? USE_ADVANCED : 0);
        return value;
    }
    default:
        return scan_node(scan, operand);
    }
}

static Value *scan_sum(Scan *scan, CXCursor left, Value *a, CXCursor right, Value *b)
{
    bool left_points = cursor_is_pointer(left);
    bool right_points = cursor_is_pointer(right);
    if (left_points && right_points)
        return NULL;
    if (left_points || right_points) {
        scan_use(left_points ? a : b, USE_ADVANCED);
        scan_use(left_points ? b : a, USE_INDEX);
        return left_points ? a : b;
    }
    Value *sum = scan_new_value(scan, 0);
    scan_flow(scan, FLOW_COPY, a, sum);
    scan_flow(scan, FLOW_COPY, b, sum);
    return sum;
}

/* The result is not tracked: once masked, a number is fit for whatever it is used for. */
static void scan_mask(Scan *scan, Value *value, CXCursor other)
{
    gint64 bits = 0;
    if (!value || !cursor_constant(other, &bits) || bits <= 0 || bits > G_MAXINT32)
        return;
    value->mask |= (unsigned)bits;
    if ((bits & (bits - 1)) == 0)
        scan_comparison(scan, value, other, false);
}

/* A string that is compared with a literal character by character is compared with all of it. */
static void scan_characters(Scan *scan, CXCursor own, CXCursor other)
{
    own = cursor_unwrap(own);
    other = cursor_unwrap(other);
    if (own.kind != CXCursor_ArraySubscriptExpr || other.kind != CXCursor_ArraySubscriptExpr)
        return;
    CXCursor string = cursor_unwrap(cursor_first_child(own));
    if (string.kind == CXCursor_DeclRefExpr && is_local(clang_getCursorReferenced(string)))
        scan_comparison(scan, scan_reference(scan, string), cursor_first_child(other), false);
}

static Value *scan_operation(Scan *scan, enum CXBinaryOperatorKind kind, CXCursor left, Value *a,
                             CXCursor right, Value *b)
{
    switch (kind) {
    case CXBinaryOperator_Add:
    case CXBinaryOperator_Sub:
    case CXBinaryOperator_Mul:
    case CXBinaryOperator_Or:
    case CXBinaryOperator_AddAssign:
    case CXBinaryOperator_SubAssign:
        return scan_sum(scan, left, a, right, b);
    case CXBinaryOperator_Div:
    case CXBinaryOperator_Rem:
    case CXBinaryOperator_DivAssign:
    case CXBinaryOperator_RemAssign:
        scan_use(b, USE_DIVISOR);
        return NULL;
    case CXBinaryOperator_And:
        scan_mask(scan, a, right);
        scan_mask(scan, b, left);
        return NULL;
    case CXBinaryOperator_LT:
    case CXBinaryOperator_LE:
        scan_ordering(scan, left, a, right, b);
        return NULL;
    case CXBinaryOperator_GT:
    case CXBinaryOperator_GE:
        scan_ordering(scan, right, b, left, a);
        return NULL;
    case CXBinaryOperator_LAnd:
    case CXBinaryOperator_LOr:
        scan->body->complexity++;
        scan_test(scan, a);
        scan_test(scan, b);
        return NULL;
    case CXBinaryOperator_EQ:
    case CXBinaryOperator_NE:
        /* Null, like any other constant, has no value here. */
        scan_equality(scan, a && b ? NULL : a ? a : b);
        scan_use(a, scan->looping == LOOPING_WALK ? USE_COMPARED : 0);
        scan_use(b, scan->looping == LOOPING_WALK ? USE_COMPARED : 0);
        scan_comparison(scan, a, right, false);
        scan_comparison(scan, b, left, false);
        scan_characters(scan, left, right);
        scan_characters(scan, right, left);
        return NULL;
    case CXBinaryOperator_Comma:
        return b;
    default:
        return NULL;
    }
}

/* A stream may be compared with the terminal, or fall back on it if the caller gives no other. */
static bool only_names_terminal(const Scan *scan, enum CXBinaryOperatorKind kind, CXCursor left,
                                CXCursor right)
{
    bool is_comparison = kind == CXBinaryOperator_EQ || kind == CXBinaryOperator_NE;
    bool is_fallback = kind == CXBinaryOperator_Assign && scan->may_be_skipped &&
                       !is_local(clang_getCursorReferenced(cursor_unwrap(left)));
    return (is_comparison || is_fallback) && is_terminal(cursor_unwrap(right));
}

Value *scan_binary(Scan *scan, CXCursor operation)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(operation);
    CXCursor left = cursor_first_child(operation);
    CXCursor right = cursor_last_child(operation);
    bool is_lazy = kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr;
    Value *b = NULL;
    if (!only_names_terminal(scan, kind, left, right))
        b = is_lazy ? scan_optional(scan, right) : scan_node(scan, right);
    if (kind == CXBinaryOperator_Assign) {
        Place place = place_of(scan, left);
        store(scan, place, b);
        note_hook(scan, place.field, right);
        if (place.variable && b && b->origins == ORIGIN_LOADED && scan->is_in_loop)
            place.variable->is_walker = true;
        if (is_dereference(cursor_unwrap(left)) &&
            clang_getCanonicalType(clang_getCursorType(left)).kind == CXType_Record)
            scan_use(place.pointer, USE_CLEARED);
        return b;
    }
    if (operation.kind != CXCursor_CompoundAssignOperator)
        return scan_operation(scan, kind, left, scan_node(scan, left), right, b);

    Place place = place_of(scan, left);
    store(scan, place, NULL);
    return scan_operation(scan, kind, left, load(scan, place), right, b);
}

static enum CXVisitorResult add_field(CXCursor field, void *fields)
{
    g_array_append_val((GArray *)fields, field);
    return CXVisit_Continue;
}

void scan_initialisers(Scan *scan, CXCursor list)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(CXCursor));
    CXType type = clang_getCanonicalType(clang_getCursorType(list));
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, add_field, fields);

    g_autoptr(GArray) items = cursor_children(list);
    for (guint i = 0; i < MIN(items->len, MAX_INITIALISERS); i++) {
        CXCursor item = g_array_index(items, CXCursor, i);
        Value *value = scan_node(scan, item);
        CXCursor designator = cursor_first_child(item);
        bool is_designated = designator.kind == CXCursor_MemberRef;
        if (!is_designated && i >= fields->len)
            continue;
        const char *field = cursor_key(is_designated ? clang_getCursorReferenced(designator)
                                                     : g_array_index(fields, CXCursor, i));
        access_field(scan, field, value, true);
        note_hook(scan, field, is_designated ? cursor_last_child(item) : item);
    }
}

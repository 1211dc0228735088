/* Scans calls. One to the library is recorded for linking; any other is judged on the spot. */
#include "scan.h"

#include "apimodel/name.h"
#include "cursor.h"
#include "standard_calls.h"

Call *scan_mention(Scan *scan, CXCursor function)
{
    Call *call = g_new(Call, 1);
    *call = (Call){cursor_key(function), g_ptr_array_new(), scan_new_value(scan, 0)};
    g_ptr_array_add(scan->body->calls, call);
    return call;
}

static GPtrArray *scan_arguments(Scan *scan, CXCursor call, const char *name)
{
    bool was_comparing = scan->is_comparing;
    scan->is_comparing = name_has(name, WORDS_COMPARING) || g_str_equal(name, "operator==");
    GPtrArray *arguments = g_ptr_array_new();
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++)
        g_ptr_array_add(arguments, scan_node(scan, clang_Cursor_getArgument(call, (unsigned)i)));
    if (scan->is_comparing && arguments->len >= 2) {
        scan_comparison(scan, arguments->pdata[0], clang_Cursor_getArgument(call, 1), false);
        scan_comparison(scan, arguments->pdata[1], clang_Cursor_getArgument(call, 0), false);
    }
    scan->is_comparing = was_comparing;
    return arguments;
}

static bool is_certain(const Scan *scan)
{
    return !scan->may_be_skipped && !scan->may_have_left;
}

static Value *apply_standard(Scan *scan, const StandardCall *known, const GPtrArray *arguments)
{
    scan->body->effects |= known->effects;
    if (known->effects & EFFECT_EXITS && is_certain(scan))
        scan->body->effects |= EFFECT_ENDS;
    Value *result = scan_new_value(scan, known->effects & EFFECT_ALLOCATES ? ORIGIN_FRESH : 0);
    Value *first = arguments->len ? arguments->pdata[0] : NULL;
    Value *copy = standard_call_uses(known, 0) & USE_WRITTEN ? first : result;
    for (guint i = 0; i < arguments->len; i++) {
        scan_use(
            arguments->pdata[i],
            value_uses_here(arguments->pdata[i], standard_call_uses(known, i), scan->is_in_loop));
        scan_flow(scan, FLOW_CONTENT, arguments->pdata[i], copy);
    }
    if (known->returns_first)
        scan_flow(scan, FLOW_COPY, first, result);
    return result;
}

/* Whether a call such as memcpy may write more than the one element that it is pointed to. */
static bool fills_several(CXCursor call)
{
    int count = clang_Cursor_getNumArguments(call);
    if (count < 2)
        return false;
    CXCursor destination = cursor_unwrap(clang_Cursor_getArgument(call, 0));
    CXType type = clang_getCanonicalType(clang_getCursorType(destination));
    /* A parameter that is declared as an array keeps that type here. */
    CXType element =
        type.kind == CXType_Pointer ? clang_getPointeeType(type) : clang_getArrayElementType(type);
    if (element.kind != CXType_Record &&
        (element.kind < CXType_Bool || element.kind > CXType_LongDouble))
        return false;
    gint64 bytes = 0;
    return !cursor_constant(clang_Cursor_getArgument(call, (unsigned)count - 1), &bytes) ||
           bytes > clang_Type_getSizeOf(element);
}

/* Whether a call such as memset covers all of the struct that it is pointed to. */
static bool fills_record(CXCursor call)
{
    int count = clang_Cursor_getNumArguments(call);
    if (count < 2)
        return false;
    CXCursor destination = cursor_unwrap(clang_Cursor_getArgument(call, 0));
    CXType record = clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(destination)));
    gint64 bytes = 0;
    return record.kind == CXType_Record &&
           cursor_constant(clang_Cursor_getArgument(call, (unsigned)count - 1), &bytes) &&
           bytes == clang_Type_getSizeOf(record);
}

/* A standard container's methods keep what they are given, and hand out what was kept. */
static Value *apply_unseen(Scan *scan, Value *receiver, const GPtrArray *arguments)
{
    Value *result = scan_new_value(scan, receiver ? ORIGIN_LOADED : 0);
    scan_flow(scan, FLOW_CONTENT, receiver, result);
    for (guint i = 0; i < arguments->len; i++) {
        scan_use(arguments->pdata[i], USE_UNSEEN | (receiver ? USE_KEPT : 0));
        scan_flow(scan, FLOW_CONTENT, arguments->pdata[i], result);
        scan_flow(scan, FLOW_CONTENT, arguments->pdata[i], receiver);
    }
    return result;
}

/* The variable or field through which a function is called. */
static CXCursor called_pointer(CXCursor call)
{
    CXCursor pointer = cursor_unwrap(cursor_first_child(call));
    while (pointer.kind == CXCursor_UnaryOperator)
        pointer = cursor_unwrap(cursor_first_child(pointer));
    return pointer;
}

static void note_hook_call(Scan *scan, CXCursor pointer, GPtrArray *arguments)
{
    if (pointer.kind != CXCursor_MemberRefExpr)
        return;
    Call *call = g_new(Call, 1);
    *call = (Call){cursor_key(clang_getCursorReferenced(pointer)), g_ptr_array_ref(arguments)};
    g_ptr_array_add(scan->body->hook_calls, call);
}

/* An allocator's hook may be shown one of the library's objects before the memory. */
static void drop_context(CXCursor call, GPtrArray *arguments)
{
    CXType first = clang_getCanonicalType(clang_getCursorType(clang_Cursor_getArgument(call, 0)));
    if (arguments->len > 1 && clang_getPointeeType(first).kind == CXType_Record)
        arguments->pdata[0] = NULL;
}

static void note_constants(Scan *scan, CXCursor call, const Call *recorded)
{
    /* The object of an operator counts among the arguments of its call. */
    guint skipped = (guint)clang_Cursor_getNumArguments(call) - recorded->arguments->len;
    for (guint i = 0; i < recorded->arguments->len; i++) {
        ConstantArgument passed = {recorded->callee, i};
        if (constant_of(clang_Cursor_getArgument(call, i + skipped), &passed.constant))
            g_array_append_val(scan->body->passed, passed);
    }
}

Value *scan_call(Scan *scan, CXCursor call)
{
    if (clang_Cursor_getNumArguments(call) < 0)
        return scan_children(scan, call);
    CXCursor callee = clang_getCursorReferenced(call);
    bool is_direct = cursor_is_function(callee);
    const char *name = cursor_name(is_direct ? callee : called_pointer(call));

    CXCursor first = cursor_first_child(call);
    bool has_receiver = callee.kind == CXCursor_CXXMethod && first.kind == CXCursor_MemberRefExpr;
    Value *receiver = has_receiver ? scan_children(scan, first) : NULL;
    if (!is_direct)
        scan_node(scan, first);
    g_autoptr(GPtrArray) arguments = scan_arguments(scan, call, name);
    if (callee.kind == CXCursor_CXXMethod && !has_receiver && arguments->len &&
        g_str_has_prefix(name, "operator"))
        receiver = g_ptr_array_steal_index(arguments, 0);

    if (!is_direct)
        note_hook_call(scan, called_pointer(call), arguments);
    bool is_foreign = !is_direct || cursor_is_system(clang_getCanonicalCursor(callee)) ||
                      g_str_has_prefix(name, "__builtin_");
    if (is_foreign) {
        const StandardCall *known = is_direct ? standard_call(name, cursor_qualified_name(callee))
                                              : standard_call_for_hook(name);
        if (known && !is_direct)
            drop_context(call, arguments);
        if (known && known->fills_first && fills_record(call))
            scan_use(arguments->pdata[0], USE_CLEARED);
        if (known && known->fills_first && fills_several(call))
            scan_use(arguments->pdata[0], USE_ADVANCED);
        return known ? apply_standard(scan, known, arguments)
                     : apply_unseen(scan, receiver, arguments);
    }
    Call *recorded = scan_mention(scan, callee);
    g_ptr_array_extend(recorded->arguments, arguments, NULL, NULL);
    recorded->is_certain = is_certain(scan) && !clang_CXXMethod_isVirtual(callee);
    recorded->is_in_loop = scan->is_in_loop;
    recorded->is_made = true;
    note_constants(scan, call, recorded);
    return recorded->result;
}

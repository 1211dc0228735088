/*
 * The library's functions tell the runtime when they start and end, what they open, and what they
 * call through a pointer. The client's tell it of their variables. Both say when control lands in
 * them after a jump or an exception. embedded/record_runtime.c has the hooks.
 */
#include "recorder/instrument.h"

#include "base/text.h"
#include "recorder/debug_info.h"
#include "recorder/probes.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>

#define CONSTRUCTORS "llvm.global_ctors"
#define CONSTRUCTOR_PRIORITY 101 /* before any of the program's own */

typedef struct {
    const Api *api;
    const Definitions *definitions;
    const char *root;
    Side side;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef word, pointer, nothing;
    GPtrArray *globals; /* the words of each Global */
} Unit;

#define VALUES(...) ((LLVMValueRef[]){__VA_ARGS__, NULL})

static LLVMValueRef word(const Unit *unit, guint64 number)
{
    return LLVMConstInt(unit->word, number, false);
}

static const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

static guint64 size_of(const Unit *unit, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type);
}

static LLVMValueRef call(const Unit *unit, const char *name, LLVMTypeRef result,
                         LLVMValueRef *arguments)
{
    LLVMTypeRef types[4];
    unsigned count = 0;
    for (; arguments[count]; count++)
        types[count] = LLVMTypeOf(arguments[count]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(unit->module, name);
    function = function ? function : LLVMAddFunction(unit->module, name, type);
    return LLVMBuildCall2(unit->builder, type, function, arguments, count, "");
}

static LLVMValueRef frame(const Unit *unit)
{
    return call(unit, "llvm.frameaddress.p0", unit->pointer,
                VALUES(LLVMConstNull(LLVMInt32TypeInContext(unit->context))));
}

static void go_before(const Unit *unit, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(unit->builder, instruction);
}

/* To the first place where the instruction has had its effect and code may stand. */
static void go_after(const Unit *unit, LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMIsAInvokeInst(instruction)
                            ? LLVMGetFirstInstruction(LLVMGetNormalDest(instruction))
                            : LLVMGetNextInstruction(instruction);
    while (LLVMIsAPHINode(next) || LLVMIsAAllocaInst(next))
        next = LLVMGetNextInstruction(next);
    go_before(unit, next);
}

static LLVMValueRef first_instruction(LLVMValueRef function)
{
    return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
}

static LLVMValueRef new_variable(const Unit *unit, LLVMValueRef function, LLVMTypeRef type)
{
    go_before(unit, first_instruction(function));
    return LLVMBuildAlloca(unit->builder, type, "");
}

static void set_element(const Unit *unit, LLVMValueRef array, guint position, LLVMValueRef value)
{
    LLVMValueRef index = word(unit, position);
    LLVMBuildStore(unit->builder, value,
                   LLVMBuildGEP2(unit->builder, LLVMTypeOf(value), array, &index, 1, ""));
}

static LLVMValueRef new_constant(const Unit *unit, LLVMValueRef content)
{
    LLVMValueRef global = LLVMAddGlobal(unit->module, LLVMTypeOf(content), "");
    LLVMSetInitializer(global, content);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
    LLVMSetAlignment(global, sizeof(guint64));
    return global;
}

static bool is_of(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

static LLVMValueRef as_word(const Unit *unit, LLVMValueRef value)
{
    if (is_of(value, LLVMPointerTypeKind))
        return LLVMBuildPtrToInt(unit->builder, value, unit->word, "");
    return is_of(value, LLVMIntegerTypeKind)
               ? LLVMBuildIntCast2(unit->builder, value, unit->word, true, "")
               : word(unit, 0);
}

static bool has_attribute(LLVMValueRef function, LLVMAttributeIndex position, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, position,
                                       LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static bool is_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
}

/* Nothing may stand between such a call and its return. */
static bool is_forced_tail_call(LLVMValueRef instruction)
{
    return instruction && LLVMIsACallInst(instruction) &&
           LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail;
}

/* Whether it is used other than to load, store or call it. */
static bool has_address_taken(LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) &&
            !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != value) &&
            !(is_call(user) && LLVMGetCalledValue(user) == value))
            return true;
    }
    return false;
}

/* --- Globals --- */

static void add_global(const Unit *unit, LLVMValueRef global, guint64 size, int function)
{
    /* The linker may discard such a one, and with it the only name for it. */
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (LLVMGetComdat(global) && (linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage))
        return;
    g_ptr_array_add(unit->globals, LLVMConstPtrToInt(global, unit->word));
    g_ptr_array_add(unit->globals, word(unit, size));
    g_ptr_array_add(unit->globals, word(unit, unit->side == SIDE_LIBRARY || function >= 0));
    g_ptr_array_add(unit->globals, word(unit, (guint)(function + 1)));
}

static void add_variables(const Unit *unit)
{
    for (LLVMValueRef at = LLVMGetFirstGlobal(unit->module); at; at = LLVMGetNextGlobal(at)) {
        if (!LLVMIsDeclaration(at) && !LLVMIsThreadLocal(at) &&
            LLVMGetLinkage(at) != LLVMAvailableExternallyLinkage &&
            !g_str_has_prefix(name_of(at), "llvm.") &&
            g_strcmp0(LLVMGetSection(at), "llvm.metadata") != 0)
            add_global(unit, at, size_of(unit, LLVMGlobalGetValueType(at)), -1);
    }
}

static void add_constructor(const Unit *unit)
{
    LLVMValueRef function =
        LLVMAddFunction(unit->module, "", LLVMFunctionType(unit->nothing, NULL, 0, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, function, ""));
    LLVMSetCurrentDebugLocation2(unit->builder, NULL);
    LLVMValueRef table =
        LLVMConstArray2(unit->word, (LLVMValueRef *)unit->globals->pdata, unit->globals->len);
    call(unit, "sherpa_record_globals", unit->nothing,
         VALUES(new_constant(unit, table),
                word(unit, unit->globals->len * sizeof(guint64) / sizeof(Global))));
    LLVMBuildRetVoid(unit->builder);

    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    LLVMValueRef priority =
        LLVMConstInt(LLVMInt32TypeInContext(unit->context), CONSTRUCTOR_PRIORITY, false);
    LLVMValueRef *fields = VALUES(priority, function, LLVMConstNull(unit->pointer));
    g_ptr_array_add(entries, LLVMConstStructInContext(unit->context, fields, 3, false));
    LLVMValueRef old = LLVMGetNamedGlobal(unit->module, CONSTRUCTORS);
    for (int i = 0; old && i < LLVMGetNumOperands(LLVMGetInitializer(old)); i++)
        g_ptr_array_add(entries, LLVMGetOperand(LLVMGetInitializer(old), (unsigned)i));
    if (old)
        LLVMDeleteGlobal(old);
    LLVMValueRef all = LLVMConstArray2(LLVMTypeOf(entries->pdata[0]),
                                       (LLVMValueRef *)entries->pdata, entries->len);
    LLVMValueRef list = LLVMAddGlobal(unit->module, LLVMTypeOf(all), CONSTRUCTORS);
    LLVMSetInitializer(list, all);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
}

/* --- The start and end of a function --- */

/* A macro has only some of its function's parameters, under their names. */
static const Variable *variable_for(const Variables *variables, const ApiFunction *function,
                                    int position)
{
    for (int i = 0; function->is_macro && i < variables->count; i++) {
        if (g_str_equal(variables->parameters[i].name, api_parameter(function, position)->name))
            return &variables->parameters[i];
    }
    return &variables->parameters[position];
}

static LLVMValueRef address_of(const Unit *unit, const Variable *variable)
{
    if (!variable->address || !is_of(variable->address, LLVMPointerTypeKind))
        return LLVMConstNull(unit->pointer);
    return variable->is_indirect
               ? LLVMBuildLoad2(unit->builder, unit->pointer, variable->address, "")
               : variable->address;
}

static LLVMValueRef hook_entry(const Unit *unit, LLVMValueRef function, int position, int arity)
{
    LLVMValueRef none = LLVMConstNull(unit->pointer);
    LLVMValueRef array = new_variable(unit, function, LLVMArrayType2(unit->pointer, MAX_PROBES));
    if (position < 0) {
        go_after(unit, array);
        LLVMInstructionEraseFromParent(array);
        return call(unit, "sherpa_record_enter", unit->word, VALUES(frame(unit), none, none));
    }
    Variables variables = debug_info_variables(function, arity);
    LLVMValueRef last = variables.count ? variables.parameters[variables.count - 1].declaration
                                        : variables.receiver.declaration;
    go_after(unit, last ? last : array);
    const ApiFunction *described = unit->api->functions->pdata[position];
    set_element(unit, array, AT_RECEIVER, address_of(unit, &variables.receiver));
    for (int i = 0; i < api_arity(described); i++)
        set_element(unit, array, AT_PARAMETERS + (guint)i,
                    address_of(unit, variable_for(&variables, described, i)));
    Probes probes = probes_of(unit->api, (guint)position);
    LLVMValueRef bytes =
        LLVMConstStringInContext(unit->context, (const char *)&probes, sizeof probes, true);
    add_global(unit, function, 1, position);
    return call(unit, "sherpa_record_enter", unit->word,
                VALUES(frame(unit), new_constant(unit, bytes), array));
}

static void hook_return(const Unit *unit, LLVMValueRef function, LLVMValueRef instruction,
                        LLVMValueRef has_opened, bool is_public)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    LLVMValueRef result = LLVMConstNull(unit->pointer);
    if (is_forced_tail_call(previous)) {
        go_before(unit, previous);
    } else if (is_public && LLVMGetNumOperands(instruction)) {
        LLVMValueRef value = LLVMGetOperand(instruction, 0);
        result = new_variable(unit, function, LLVMTypeOf(value));
        go_before(unit, instruction);
        LLVMBuildStore(unit->builder, value, result);
    } else {
        if (LLVMCountParams(function) && has_attribute(function, 1, "sret"))
            result = LLVMGetParam(function, 0);
        go_before(unit, instruction);
    }
    call(unit, "sherpa_record_leave", unit->nothing, VALUES(has_opened, result));
}

/* --- Instructions --- */

static void hook_indirect_call(const Unit *unit, LLVMValueRef function, LLVMValueRef instruction)
{
    LLVMValueRef array =
        new_variable(unit, function, LLVMArrayType2(unit->word, CALLBACK_ARGUMENTS));
    go_before(unit, instruction);
    for (guint i = 0; i < MIN(LLVMGetNumArgOperands(instruction), CALLBACK_ARGUMENTS); i++)
        set_element(unit, array, i, as_word(unit, LLVMGetOperand(instruction, i)));
    LLVMValueRef may_deliver = call(unit, "sherpa_record_calling", unit->word,
                                    VALUES(LLVMGetCalledValue(instruction), array));
    if (is_forced_tail_call(instruction))
        return;
    go_after(unit, instruction);
    call(unit, "sherpa_record_called", unit->nothing,
         VALUES(may_deliver, array, as_word(unit, instruction)));
}

static void hook_open(const Unit *unit, LLVMValueRef instruction, const char *callee)
{
    guint at = g_strv_contains(STRINGS("openat", "openat64"), callee);
    if (LLVMGetNumArgOperands(instruction) < at + 2 ||
        !is_of(LLVMGetOperand(instruction, at), LLVMPointerTypeKind))
        return;
    LLVMValueRef path = LLVMGetOperand(instruction, at), mode = LLVMGetOperand(instruction, at + 1);
    go_before(unit, instruction);
    if (g_strv_contains(STRINGS("fopen", "fopen64", "freopen", "freopen64"), callee) &&
        is_of(mode, LLVMPointerTypeKind))
        call(unit, "sherpa_record_fopen", unit->nothing, VALUES(path, mode));
    else if (at || g_strv_contains(STRINGS("open", "open64"), callee))
        call(unit, "sherpa_record_open", unit->nothing, VALUES(path, as_word(unit, mode)));
}

static void hook_call(const Unit *unit, LLVMValueRef function, LLVMValueRef instruction, Side side)
{
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (!LLVMIsAFunction(callee)) {
        if (side == SIDE_LIBRARY && !LLVMIsAConstant(callee) && !LLVMIsAInlineAsm(callee))
            hook_indirect_call(unit, function, instruction);
    } else if (has_attribute(callee, LLVMAttributeFunctionIndex, "returns_twice")) {
        go_after(unit, instruction);
        call(unit, "sherpa_record_landed", unit->nothing, VALUES(frame(unit)));
    } else if (g_str_has_prefix(name_of(callee), "_ZdlPv") ||
               g_str_has_prefix(name_of(callee), "_ZdaPv")) {
        go_before(unit, instruction);
        call(unit, "sherpa_record_deleting", unit->nothing, VALUES(NULL));
    } else if (side == SIDE_LIBRARY) {
        hook_open(unit, instruction, name_of(callee));
    }
}

/* `place` is the first instruction after the variable's run of allocas. */
static void hook_variable(const Unit *unit, LLVMValueRef variable, LLVMValueRef place,
                          bool is_first)
{
    go_before(unit, place);
    LLVMValueRef size = LLVMBuildMul(unit->builder, as_word(unit, LLVMGetOperand(variable, 0)),
                                     word(unit, size_of(unit, LLVMGetAllocatedType(variable))), "");
    call(unit, "sherpa_record_local", unit->nothing,
         VALUES(frame(unit), variable, size, word(unit, is_first)));
}

static void hook_variables(const Unit *unit, const GPtrArray *instructions)
{
    bool is_first = true;
    for (guint i = 0, place = 0; i < instructions->len; i++) {
        if (!LLVMIsAAllocaInst(instructions->pdata[i]) ||
            !has_address_taken(instructions->pdata[i]))
            continue;
        for (place = MAX(place, i); LLVMIsAAllocaInst(instructions->pdata[place]);)
            place++;
        hook_variable(unit, instructions->pdata[i], instructions->pdata[place], is_first);
        is_first = false;
    }
}

static GPtrArray *instructions_of(LLVMValueRef function)
{
    GPtrArray *instructions = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_ptr_array_add(instructions, at);
    }
    return instructions;
}

static void hook_function(const Unit *unit, LLVMValueRef function)
{
    Definition definition;
    if (LLVMIsDeclaration(function) || !debug_info_definition(function, unit->root, &definition) ||
        has_attribute(function, LLVMAttributeFunctionIndex, "naked"))
        return;
    Side side = definitions_side(unit->definitions, &definition, unit->side);
    g_autoptr(GPtrArray) instructions = instructions_of(function);
    if (side == SIDE_CLIENT)
        hook_variables(unit, instructions);

    /* A function that is not public is hooked so that what it calls does not seem the client's. */
    int position = side == SIDE_LIBRARY ? definitions_find(unit->definitions, &definition) : -1;
    bool is_entry =
        side == SIDE_LIBRARY && (position >= 0 || !definition.is_static ||
                                 unit->side == SIDE_CLIENT || has_address_taken(function));
    LLVMValueRef has_opened =
        is_entry ? hook_entry(unit, function, position, definition.arity) : NULL;
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (is_call(instruction)) {
            hook_call(unit, function, instruction, side);
        } else if (LLVMIsAReturnInst(instruction) && has_opened) {
            hook_return(unit, function, instruction, has_opened, position >= 0);
        } else if (LLVMIsALandingPadInst(instruction)) {
            go_after(unit, instruction);
            call(unit, "sherpa_record_landed", unit->nothing, VALUES(frame(unit)));
        }
    }
}

/* --- The module --- */

static void hook_module(Unit *unit)
{
    g_autoptr(GPtrArray) globals = g_ptr_array_new();
    unit->globals = globals;
    unit->builder = LLVMCreateBuilderInContext(unit->context);
    unit->word = LLVMInt64TypeInContext(unit->context);
    unit->pointer = LLVMPointerTypeInContext(unit->context, 0);
    unit->nothing = LLVMVoidTypeInContext(unit->context);
#if LLVM_VERSION_MAJOR >= 19
    LLVMSetIsNewDbgInfoFormat(unit->module, false);
#endif
    add_variables(unit);
    for (LLVMValueRef at = LLVMGetFirstFunction(unit->module); at; at = LLVMGetNextFunction(at)) {
        LLVMSetCurrentDebugLocation2(unit->builder, NULL);
        hook_function(unit, at);
    }
    add_constructor(unit);
    LLVMDisposeBuilder(unit->builder);
    /* It has served its purpose, and would slow the rest of the build. */
    LLVMStripModuleDebugInfo(unit->module);
}

/* Without a handler, LLVM ends the process at bad bitcode. */
static void ignore(LLVMDiagnosticInfoRef diagnostic G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}

static bool rewrite(Unit *unit, const char *input, const char *output, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(input, &bytes, &size, error))
        return false;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, input, false);
    bool is_unread = LLVMParseBitcodeInContext2(unit->context, buffer, &unit->module);
    LLVMDisposeMemoryBuffer(buffer);
    if (is_unread)
        return fail(error, FAULT_INVALID, "%s is not bitcode of this LLVM", input);
    hook_module(unit);
    g_autofree char *problem = NULL;
    if (LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &problem))
        return fail(error, FAULT_INVALID, "cannot instrument %s: %.500s", input, problem);
    return !LLVMWriteBitcodeToFile(unit->module, output) ||
           fail(error, FAULT_SYSTEM, "cannot write %s", output);
}

bool instrument(const Api *api, const char *root, Side side, const char *input, const char *output,
                GError **error)
{
    g_autofree char *real_root = realpath(root, NULL);
    if (!real_root)
        return fail_errno(error, "cannot find %s", root);
    g_autoptr(Definitions) definitions = definitions_new(api);
    Unit unit = {api, definitions, real_root, side, LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(unit.context, ignore, NULL);
    bool is_done = rewrite(&unit, input, output, error);
    LLVMContextDispose(unit.context);
    return is_done;
}

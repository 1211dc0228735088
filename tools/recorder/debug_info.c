#include "recorder/debug_info.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

/* The C interface has no getters for these, but gives a node's operands. */
enum {
    SUBPROGRAM_SCOPE = 1,
    SUBPROGRAM_NAME = 2,
    SUBPROGRAM_TYPE = 4,
    SIGNATURE_TYPES = 3
};
enum {
    TYPE_NAME = 2,
    VARIABLE_NAME = 1
};

static LLVMValueRef operand(LLVMValueRef node, int position)
{
    return node && position < LLVMGetNumOperands(node) ? LLVMGetOperand(node, (unsigned)position)
                                                       : NULL;
}

static const char *interned(const char *text, unsigned length)
{
    g_autofree char *copy = g_strndup(text ? text : "", length);
    return g_intern_string(copy);
}

static const char *text_of(LLVMValueRef string)
{
    unsigned length = 0;
    const char *text = string ? LLVMGetMDString(string, &length) : NULL;
    return interned(text, length);
}

static const char *path_of(LLVMMetadataRef file, const char *root)
{
    unsigned length = 0;
    const char *name = LLVMDIFileGetFilename(file, &length);
    name = interned(name, length);
    const char *folder = LLVMDIFileGetDirectory(file, &length);
    folder = interned(folder, length);
    g_autofree char *path = g_canonicalize_filename(name, *folder == '/' ? folder : root);
    g_autofree char *real = realpath(path, NULL);
    const char *whole = real ? real : path;
    bool is_inside = g_str_has_prefix(whole, root) && whole[strlen(root)] == '/';
    return g_intern_string(is_inside ? whole + strlen(root) + 1 : whole);
}

/* The types are the result's, the receiver's, the parameters', and none for an ellipsis. */
static int arity_of(LLVMValueRef subprogram)
{
    LLVMValueRef types = operand(operand(subprogram, SUBPROGRAM_TYPE), SIGNATURE_TYPES);
    int arity = 0;
    for (int i = 1; types && i < LLVMGetNumOperands(types); i++) {
        LLVMValueRef type = operand(types, i);
        arity += type && !(LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & LLVMDIFlagArtificial);
    }
    return arity;
}

bool debug_info_definition(LLVMValueRef function, const char *root, Definition *definition)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    LLVMMetadataRef file = subprogram ? LLVMDIScopeGetFile(subprogram) : NULL;
    if (!file)
        return false;
    LLVMValueRef node = LLVMMetadataAsValue(LLVMGetTypeContext(LLVMTypeOf(function)), subprogram);
    LLVMValueRef scope = operand(node, SUBPROGRAM_SCOPE);
    bool is_member =
        scope && LLVMGetMetadataKind(LLVMValueAsMetadata(scope)) == LLVMDICompositeTypeMetadataKind;
    *definition = (Definition){text_of(operand(node, SUBPROGRAM_NAME)),
                               is_member ? text_of(operand(scope, TYPE_NAME)) : "",
                               path_of(file, root),
                               (int)LLVMDISubprogramGetLine(subprogram),
                               arity_of(node),
                               LLVMGetLinkage(function) == LLVMInternalLinkage};
    return true;
}

/* Clang declares the parameters first and in order, among a few variables of its own. */
Variables debug_info_variables(LLVMValueRef function, int arity)
{
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(LLVMGetGlobalParent(function));
    LLVMMetadataRef plain = LLVMDIBuilderCreateExpression(builder, NULL, 0);
    LLVMDisposeDIBuilder(builder);

    Variables variables = {0};
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); at;
         at = LLVMGetNextInstruction(at)) {
        if (!LLVMIsADbgDeclareInst(at))
            continue;
        Variable variable = {text_of(operand(LLVMGetOperand(at, 1), VARIABLE_NAME)),
                             operand(LLVMGetOperand(at, 0), 0), at,
                             LLVMValueAsMetadata(LLVMGetOperand(at, 2)) != plain};
        if (g_str_equal(variable.name, "this") && !variables.receiver.address && !variables.count)
            variables.receiver = variable;
        else if (variables.count == MIN(arity, API_MAX_PARAMETERS))
            break;
        else if (!g_str_equal(variable.name, "vtt") && !g_str_has_prefix(variable.name, "__vla"))
            variables.parameters[variables.count++] = variable;
    }
    return variables;
}

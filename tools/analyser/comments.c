#include "comments.h"

#include "base/text.h"
#include "cursor.h"

#define MAX_FOLLOWING_BYTES 16384
/* From a declaration's end: a block comment on the very next line, and then a blank one. */
#define COMMENT_BELOW \
    "\\A[^\\n;{]*;[ \\t\\r]*\\n[ \\t]*(/\\*(?>(?s).*?\\*/))[ \\t\\r]*\\n[ \\t\\r]*$"

static unsigned line_of(CXSourceLocation location)
{
    unsigned line = 0;
    clang_getExpansionLocation(location, NULL, &line, NULL, NULL);
    return line;
}

static bool has_adjoining_comment(CXCursor declaration)
{
    CXSourceRange comment = clang_Cursor_getCommentRange(declaration);
    return !clang_Range_isNull(comment) &&
           line_of(clang_getRangeEnd(comment)) + 1 >=
               line_of(clang_getRangeStart(clang_getCursorExtent(declaration)));
}

static char *comment_below(CXCursor declaration)
{
    CXFile file = NULL;
    unsigned end = 0;
    size_t size = 0;
    clang_getExpansionLocation(clang_getRangeEnd(clang_getCursorExtent(declaration)), &file, NULL,
                               NULL, &end);
    const char *text =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(declaration), file, &size)
             : NULL;
    if (!text || end >= size)
        return NULL;
    g_autofree char *following = g_strndup(text + end, MIN(size - end, MAX_FOLLOWING_BYTES));
    return text_capture(following, COMMENT_BELOW);
}

/* Some headers describe each function below it, and clang gives that text to the next one. */
const char *comments_find(CXCursor declaration)
{
    g_autofree char *below = has_adjoining_comment(declaration) ? NULL : comment_below(declaration);
    return below ? g_intern_string(below)
                 : cursor_text(clang_Cursor_getRawCommentText(declaration));
}

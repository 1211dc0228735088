/* sherpa diff: what the user has changed in a job's src/, as a patch for the user's own checkout.
 */
#include "agent/diff.h"
#include "base/text.h"
#include "sherpa/command.h"
#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>

#define MAX_TEXT_BYTES (64 << 20)

typedef struct {
    const Folder *fetched;
    const Folder *edited;
    GString *patch;
} Comparison;

/* False if a patch cannot hold what is there. *text stays NULL if there is nothing. */
static bool read_text(const Folder *tree, const char *path, GString **text)
{
    if (!folder_stat(tree, path, &(struct stat){0}))
        return true;
    *text = folder_read(tree, path, MAX_TEXT_BYTES, NULL);
    return *text && !memchr((*text)->str, '\0', (*text)->len);
}

static void compare(const Comparison *comparison, const char *path)
{
    if (tree_same_entry(comparison->fetched, path, comparison->edited, path))
        return;
    g_autoptr(GString) before = NULL;
    g_autoptr(GString) after = NULL;
    size_t length = comparison->patch->len;
    if (read_text(comparison->fetched, path, &before) &&
        read_text(comparison->edited, path, &after))
        diff_append(comparison->patch, path, before, after);
    if (comparison->patch->len > length)
        return;
    g_autofree char *name = text_printable(path, -1, G_MAXSIZE);
    g_printerr("src/%s has changed, but a patch holds only lines of text. Copy it yourself.\n",
               name);
}

static TreeAction visit_fetched(const char *path, const struct stat *status, void *context,
                                GError **error G_GNUC_UNUSED)
{
    if (g_str_equal(path, ".git") || g_str_has_suffix(path, "/.git"))
        return TREE_SKIP;
    if (!S_ISDIR(status->st_mode))
        compare(context, path);
    return TREE_CONTINUE;
}

/* The files that both trees have are done by then. */
static TreeAction visit_edited(const char *path, const struct stat *status, void *context,
                               GError **error)
{
    const Comparison *comparison = context;
    struct stat earlier;
    if (folder_stat(comparison->fetched, path, &earlier) && !S_ISDIR(earlier.st_mode))
        return TREE_SKIP;
    return visit_fetched(path, status, context, error);
}

ExitStatus command_diff(int argc, char **argv, Config *config G_GNUC_UNUSED, GError **error)
{
    static const Syntax syntax = {
        "DIR",
        "Prints what has changed in the src/ of the output folder DIR since it was fetched,\n"
        "as a patch for your own checkout.",
        1, 1};
    g_auto(GStrv) operands = command_parse(&syntax, (GOptionEntry[]){{0}}, argc, argv, error);
    if (!operands)
        return EXIT_USAGE;
    g_autoptr(Folder) job = folder_open(operands[0], NULL);
    g_autoptr(Folder) fetched = job ? attempt_open_fetched(job) : NULL;
    g_autoptr(Folder) edited = fetched ? folder_enter(job, "src", NULL) : NULL;
    if (!edited) {
        fail(error, FAULT_INVALID,
             "%s lacks src/, or its original in " ATTEMPTS_ROOT "/. Give the folder that a job "
             "ran in. `sherpa clean` removes the original unless src/ is edited by then; compare "
             "src/ with your own checkout instead.",
             operands[0]);
        return EXIT_USAGE;
    }
    g_autoptr(GString) patch = g_string_new(NULL);
    Comparison comparison = {fetched, edited, patch};
    bool printed = tree_walk(fetched, visit_fetched, &comparison, error) &&
                   tree_walk(edited, visit_edited, &comparison, error) &&
                   ((fwrite(patch->str, 1, patch->len, stdout) == patch->len && !fflush(stdout)) ||
                    fail_errno(error, "cannot print the patch"));
    return printed ? EXIT_NO_BUG : EXIT_USAGE;
}

/* sherpa check: reads a repository's .sherpa.yaml and suppressions, with no job. */
#include "base/text.h"
#include "preferences/preferences.h"
#include "preferences/proofread.h"
#include "preferences/unmatched.h"
#include "sherpa/accepted.h"
#include "sherpa/command.h"
#include "suppression/suppression.h"

#include <stdio.h>

static void say(const char *indent, const char *text)
{
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)printf("%s%s\n", indent, printable);
}

static void show_count(const Json *items, const char *what)
{
    if (json_first(items))
        (void)printf("  %d %s%s\n", json_length(items), what, json_length(items) == 1 ? "" : "s");
}

/* As they are understood, which for a pasted line is less than it says. */
static void show_suppressions(const Json *lines)
{
    json_each (line, lines) {
        g_auto(Suppression) suppression = {0};
        g_autofree char *text = suppression_parse(json_text(line), &suppression)
                                    ? suppression_text(&suppression)
                                    : g_strdup(json_text(line));
        say("  suppresses ", text);
    }
}

static void check_preferences(Lexicon *lexicon, const Folder *root, Json *mistakes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) preferences = NULL;
    const char *name = NULL;
    if (!preferences_read(root, &name, &preferences, &error)) {
        unmatched_say(mistakes, "%s", error->message);
        return;
    }
    const Json *suppressions = json_get(preferences, "suppressions");
    proofread_functions(lexicon, preferences, mistakes);
    proofread_paths(lexicon, preferences, mistakes);
    proofread_subdir(lexicon, preferences, mistakes);
    proofread_suppressions(lexicon, PREFERENCES_SUPPRESSIONS, suppressions, mistakes);
    say("", preferences ? name : "There is no " STEP_PREFERENCES_FILE ".");
    show_count(json_get(preferences, "targets"), "target");
    show_count(json_get(json_get(preferences, "exclude"), "functions"), "function exclusion");
    show_count(json_get(json_get(preferences, "exclude"), "files"), "file exclusion");
    show_count(json_get(preferences, "packages"), "package");
    show_count(json_get(preferences, "constraints"), "constraint");
    show_suppressions(suppressions);
}

static void check_given(Lexicon *lexicon, const char *path, Json *mistakes)
{
    g_autoptr(Json) problems = json_array();
    g_autoptr(Json) lines = accepted_suppressions(path, problems);
    json_each (problem, problems)
        unmatched_say(mistakes, "%s: %s", path, json_text(problem));
    proofread_suppressions(lexicon, path, lines, mistakes);
    say("", path);
    show_suppressions(lines);
}

ExitStatus command_check(int argc, char **argv, Config *config G_GNUC_UNUSED, GError **error)
{
    static const Syntax syntax = {
        "[SOURCE]",
        "Reads " STEP_PREFERENCES_FILE " and the suppressions of the repository in the folder "
        "SOURCE (.),\nand compares their names with its sources. Nothing is built or run.\n"
        "Exits with 0 if they are sound, and else with 2.",
        0, 1};
    g_autofree char *given = NULL;
    const GOptionEntry options[] = {
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME, &given, "Check this file too", "FILE"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    if (!operands)
        return EXIT_USAGE;
    const char *source = operands[0] ? operands[0] : ".";
    if (!g_file_test(source, G_FILE_TEST_IS_DIR)) {
        fail(error, FAULT_INVALID, "%s is no folder; give the root of a checkout", source);
        return EXIT_USAGE;
    }
    g_autoptr(Folder) root = folder_open(source, error);
    if (!root)
        return EXIT_USAGE;

    g_autoptr(Lexicon) lexicon = lexicon_new(root);
    g_autoptr(Json) mistakes = json_array();
    check_preferences(lexicon, root, mistakes);
    g_autoptr(Json) own = proofread_own_suppressions(lexicon, root, mistakes);
    struct stat status;
    say("", folder_stat(root, SUPPRESSIONS_FILE, &status) ? SUPPRESSIONS_FILE
                                                          : "There is no " SUPPRESSIONS_FILE ".");
    show_suppressions(own);
    if (given)
        check_given(lexicon, given, mistakes);

    (void)puts(json_first(mistakes) ? "" : "\nNo mistake found.");
    (void)fflush(stdout);
    json_each (mistake, mistakes)
        (void)fprintf(stderr, "%s\n", json_get_text(mistake, "message"));
    return json_first(mistakes) ? EXIT_USAGE : EXIT_NO_BUG;
}

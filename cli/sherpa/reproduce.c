/* sherpa reproduce: runs a finding's reproduce.py in the sandbox. */
#include "base/text.h"
#include "sandbox/image.h"
#include "sandbox/sandbox.h"
#include "sherpa/local.h"
#include "sherpa/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCRIPT "reproduce.py"
#define OUTPUT_MOUNT "/work/output"

/* The folder with fuzz/: the given one if it is a bundle or the root, else that above findings/. */
static char *find_root(const char *folder)
{
    g_autofree char *above = g_canonicalize_filename("../..", folder);
    g_autofree char *own_fuzz = g_build_filename(folder, "fuzz", NULL);
    return g_file_test(own_fuzz, G_FILE_TEST_IS_DIR) ? g_strdup(folder) : g_steal_pointer(&above);
}

static void show_line(const char *line, void *context G_GNUC_UNUSED)
{
    g_autofree char *printable = text_printable(line, -1, SANDBOX_MAX_LINE_BYTES);
    (void)puts(printable);
    (void)fflush(stdout);
}

static bool is_still_wanted(void *context G_GNUC_UNUSED)
{
    return !signals_wait(0);
}

static ExitStatus run_script(const Config *config, const Folder *root, const char *script,
                             bool may_build, GError **error)
{
    Stop stop = {0};
    g_autofree char *name = text_random_id();
    g_autoptr(Json) recipe = folder_read_json(root, "fuzz/recipe.json", NULL);
    const char *image = image_for(config, language_named(json_get_text(recipe, "language")));
    SandboxSpec spec = {config, &stop, name, image, .mounts = {{root, OUTPUT_MOUNT}}};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    SandboxCommand command = {
        .argv = STRINGS("python3", "-I", script, may_build ? NULL : "--no-build"),
        .on_line = show_line,
        .on_tick = is_still_wanted,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return EXIT_USAGE;
    if (result.end != SANDBOX_EXITED)
        return EXIT_INTERRUPTED;
    return result.status == 0 ? EXIT_NO_BUG : result.status == 1 ? EXIT_BUG : EXIT_USAGE;
}

ExitStatus command_reproduce(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "FINDING_DIR",
        "Replays a finding in the sandbox, on a new build if src/ has changed.\n"
        "FINDING_DIR is findings/ID in an output folder, or a bundle.\n"
        "Exits with 1 while the input crashes, and says so if that is now a different crash.\n"
        "Exits with 0 once the crash is gone, and else with 2.",
        1, 1};
    g_autofree char *backend = NULL;
    gboolean no_build = false;
    const GOptionEntry options[] = {
        {"no-build", 0, 0, G_OPTION_ARG_NONE, &no_build, "Run the fuzzer that found the crash"},
        {"sandbox", 0, 0, G_OPTION_ARG_FILENAME, &backend, "Use docker or bwrap", "NAME"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    if (!operands)
        return EXIT_USAGE;

    g_autofree char *folder = realpath(operands[0], NULL);
    g_autofree char *root_path = folder ? find_root(folder) : NULL;
    g_autoptr(Folder) root = folder ? folder_open(root_path, NULL) : NULL;
    g_autofree char *script =
        root ? g_build_filename(".", folder + strlen(root_path), SCRIPT, NULL) : NULL;
    if (!root || !folder_has_folder(root, "fuzz") || !folder_has_file(root, script)) {
        fail(error, FAULT_INVALID,
             "%s is no finding. Give findings/ID within its output folder, or a bundle.",
             operands[0]);
        return EXIT_USAGE;
    }
    if (!local_choose_sandbox(config, backend, error))
        return EXIT_USAGE;
    signals_hold();
    g_autofree char *inside = g_canonicalize_filename(script, OUTPUT_MOUNT);
    return run_script(config, root, inside, !no_build, error);
}

/* safe-fix key set, status and clear. */
#include "safefix/command.h"

#include "llm/endpoint.h"
#include "safefix/keychain.h"
#include "safefix/terminal.h"

#include <stdio.h>
#include <string.h>

#define PREVIEW_BYTES 4
/* A preview of a shorter key would give too much of it away. */
#define MIN_PREVIEWED_BYTES 20

static bool set(const char *url, GError **error)
{
    g_autofree char *typed = terminal_read_secret("Key (not shown): ");
    g_autofree char *key = keychain_trim(typed, error);
    return key && keychain_store(url, key, error) && printf("%s: stored\n", url) > 0;
}

static bool status(const char *url, GError **error)
{
    g_autofree char *key = NULL;
    if (!keychain_lookup(url, &key, error))
        return false;
    if (key && strlen(key) >= MIN_PREVIEWED_BYTES)
        printf("%s: configured (...%s)\n", url, key + strlen(key) - PREVIEW_BYTES);
    else
        printf("%s: %s\n", url, key ? "configured (redacted)" : "not configured");
    return true;
}

static bool clear(const char *url, GError **error)
{
    return keychain_clear(url, error) && printf("%s: cleared\n", url) > 0;
}

static const struct {
    const char *name;
    bool (*perform)(const char *url, GError **error);
} verbs[] = {{"set", set}, {"status", status}, {"clear", clear}};

ExitStatus command_key(char **arguments, GError **error)
{
    g_autofree char *given = NULL;
    const GOptionEntry options[] = {
        {"base-url", 0, 0, G_OPTION_ARG_FILENAME, &given, "The model's API", "URL"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(arguments, "set|status|clear", options, error);
    if (!operands)
        return EXIT_START_UP;
    for (size_t i = 0; given && g_strv_length(operands) == 1 && i < G_N_ELEMENTS(verbs); i++) {
        if (!g_str_equal(verbs[i].name, *operands))
            continue;
        g_autofree char *url = endpoint_normalise(given, error);
        if (!url)
            g_prefix_error(error, "--base-url: ");
        return url && verbs[i].perform(url, error) ? EXIT_REPAIRED : EXIT_START_UP;
    }
    fail(error, FAULT_INVALID,
         "give set, status or clear, and --base-url URL. A key is typed, never an argument.");
    return EXIT_START_UP;
}

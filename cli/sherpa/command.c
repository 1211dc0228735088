#include "sherpa/command.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool parse_options(const Syntax *syntax, const GOptionEntry *options, GStrv *arguments,
                          GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->operands);
    g_option_context_set_summary(context, syntax->summary);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) cause = NULL;
    return g_option_context_parse_strv(context, arguments, &cause) ||
           fail(error, FAULT_INVALID, "%s. See `%s --help`.", cause->message, g_get_prgname());
}

GStrv command_parse(const Syntax *syntax, const GOptionEntry *options, int argc, char **argv,
                    GError **error)
{
    g_auto(GStrv) arguments = g_strdupv(argv);
    for (int i = 0; i < argc; i++) {
        /* Any user can list a process's arguments. */
        g_autofree char *masked = text_mask_credentials(argv[i]);
        if (!g_str_equal(masked, argv[i]))
            strncpy(argv[i], masked, strlen(argv[i]));
    }
    for (int i = 0; i < argc; i++) {
        if (!g_utf8_validate(arguments[i], -1, NULL)) {
            fail(error, FAULT_INVALID, "argument %d is not UTF-8; rename what it refers to", i + 1);
            return NULL;
        }
    }
    if (!parse_options(syntax, options, &arguments, error))
        return NULL;

    char **operands = arguments + 1 + (g_strcmp0(arguments[1], "--") == 0);
    int count = (int)g_strv_length(operands);
    if (count < syntax->minimum)
        fail(error, FAULT_INVALID, "%s is missing. See `%s --help`.", syntax->operands,
             g_get_prgname());
    else if (count > syntax->maximum)
        fail(error, FAULT_INVALID, "\"%s\" is one argument too many. See `%s --help`.",
             operands[syntax->maximum], g_get_prgname());
    else
        return g_strdupv(operands);
    return NULL;
}

bool command_read_time(const char *flag, const char *text, Json *object, const char *key,
                       GError **error)
{
    double seconds = 0;
    if (text && !text_to_seconds(text, &seconds, error)) {
        g_prefix_error(error, "%s: ", flag);
        return false;
    }
    if (text)
        json_set_number(object, key, seconds);
    return true;
}

Folder *command_open_job(const char *path, Json **summary, GError **error)
{
    g_autoptr(Folder) job = folder_open(path, NULL);
    if (!job || !folder_has_file(job, "run_summary.json")) {
        fail(error, FAULT_INVALID,
             "%s has no run_summary.json. Give the output folder of a job that has ended.", path);
        return NULL;
    }
    *summary = folder_read_json(job, "run_summary.json", error);
    return *summary ? g_steal_pointer(&job) : NULL;
}

void command_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)fputs(printable, stdout);
    (void)fflush(stdout);
}

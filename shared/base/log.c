#include "base/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

void log_record(const char *level, const Json *fields, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *time = text_from_unix_time(clock_unix());
    g_autoptr(Json) record = json_object();
    json_set_text(record, "time", time);
    json_set_text(record, "level", level);
    json_set_text(record, "service", program_invocation_short_name);
    json_set_text(record, "message", message);
    json_update(record, fields);

    /* One write, so that lines of threads and processes that share the file do not mix. */
    g_autofree char *text = json_print(record);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    (void)fputs(line, stderr);
}

void log_trouble(Trouble *trouble, const char *activity, const GError *error)
{
    if (error && !trouble->ongoing)
        log_warn("%s fails, and will be tried again: %s", activity, error->message);
    else if (!error && trouble->ongoing)
        log_info("%s works again", activity);
    trouble->ongoing = error != NULL;
}

#include "sherpa/screen.h"

#include "base/clock.h"
#include "base/text.h"
#include "sherpa/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PLAIN_STATUS_SEC 10.0
#define ERASE_BELOW "\033[J"
#define NO_WRAPPING "\033[?7l"
#define WRAPPING "\033[?7h"

struct Screen {
    bool live;
    int drawn_lines;
    double began_at;
    double reported_at;
};

Screen *screen_new(void)
{
    Screen *screen = g_new0(Screen, 1);
    screen->live = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    screen->began_at = screen->reported_at = clock_monotonic();
    return screen;
}

/* Writes over the block, in one piece so that nothing flickers. */
static void put(Screen *screen, const char *text)
{
    g_autofree char *erased = screen->drawn_lines ? g_strdup_printf("\r\033[%dA" ERASE_BELOW "%s",
                                                                    screen->drawn_lines, text)
                                                  : g_strdup(text);
    screen->drawn_lines = 0;
    (void)fputs(erased, stderr);
}

void screen_free(Screen *screen)
{
    put(screen, "");
    g_free(screen);
}

static void put_line(Screen *screen, const Json *job, const char *text)
{
    g_autofree char *clock = progress_clock(clock_monotonic() - screen->began_at);
    g_autofree char *name = job ? progress_name(job) : NULL;
    g_autofree char *line =
        g_strdup_printf("%6s  %s%s%s\n", clock, name ? name : "", name ? ": " : "", text);
    g_autofree char *printable = text_printable(line, -1, G_MAXINT);
    put(screen, printable);
}

void screen_log(Screen *screen, const Json *job, const Json *line)
{
    g_autofree char *text = progress_log_line(line, screen->live);
    if (text)
        put_line(screen, job, text);
}

static void draw(Screen *screen, const Json *jobs)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = size.ws_row > 1 ? size.ws_row - 1 : 23;
    int count = 0;
    g_autoptr(GString) block = g_string_new(NO_WRAPPING);
    json_each (job, jobs) {
        g_auto(GStrv) lines = progress_block(job);
        for (char **line = lines; *line && count < room; line++, count++) {
            g_autofree char *printable = text_printable(*line, -1, G_MAXINT);
            g_string_append_printf(block, "%s\n", printable);
        }
    }
    put(screen, g_string_append(block, WRAPPING)->str);
    screen->drawn_lines = count;
}

void screen_status(Screen *screen, const Json *jobs)
{
    if (screen->live) {
        draw(screen, jobs);
    } else if (clock_monotonic() - screen->reported_at >= PLAIN_STATUS_SEC) {
        screen->reported_at = clock_monotonic();
        json_each (job, jobs) {
            g_auto(GStrv) lines = progress_fuzzers(job);
            for (char **line = lines; *line; line++)
                put_line(screen, json_length(jobs) > 1 ? job : NULL, g_strchug(*line));
        }
    }
}

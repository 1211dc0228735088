#include "safefix/terminal.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>

#define MAX_LINE_BYTES 8192

/* A signal ends it early, with an empty line. */
static char *read_line(void)
{
    GString *line = g_string_new(NULL);
    char byte = 0;
    ssize_t count = 0;
    while (line->len < MAX_LINE_BYTES && (count = read(STDIN_FILENO, &byte, 1)) > 0 && byte != '\n')
        g_string_append_c(line, byte);
    return g_string_free(count < 0 ? g_string_truncate(line, 0) : line, false);
}

static void only_interrupt(int signal G_GNUC_UNUSED)
{
}

char *terminal_read_secret(const char *prompt)
{
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) < 0)
        return read_line();
    /* Ctrl-C must not end the program before the echo is back. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    struct termios hidden = usual;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);
    (void)fputs(prompt, stderr);
    char *line = read_line();
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    (void)signal(SIGINT, SIG_DFL);
    return line;
}

bool terminal_confirm(const char *question)
{
    const char *name = ttyname(STDIN_FILENO);
    SCOPED_FD int terminal = name ? open(name, O_WRONLY | O_NOCTTY | O_CLOEXEC) : -1;
    /* What was typed before the question is no answer to it. */
    if (terminal < 0 || tcflush(STDIN_FILENO, TCIFLUSH) < 0 ||
        dprintf(terminal, "%s [y/N] ", question) < 0)
        return false;
    g_autofree char *answer = g_strstrip(read_line());
    return text_index(STRINGS("y", "yes"), answer) >= 0;
}

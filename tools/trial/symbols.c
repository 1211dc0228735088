#include "symbols.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_LLVM 17
#define NEWEST_LLVM 40

struct Symbols {
    GRegex *bare_frame;
    GHashTable *known; /* by "module offset", the vector of "function place", innermost first */
    bool was_started;
    FILE *questions;
    FILE *answers;
};

Symbols *symbols_new(void)
{
    Symbols *symbols = g_new0(Symbols, 1);
    symbols->bare_frame = g_regex_new("^ *#(\\d+) (0x[0-9a-f]+) +\\((/[^()\"]*)\\+(0x[0-9a-f]+)\\)",
                                      G_REGEX_RAW, 0, NULL);
    symbols->known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    if (symbols->questions) {
        fclose(symbols->questions);
        fclose(symbols->answers);
    }
    g_hash_table_unref(symbols->known);
    g_regex_unref(symbols->bare_frame);
    g_free(symbols);
}

static char *find_symbolizer(void)
{
    char *path = NULL;
    for (int version = NEWEST_LLVM; !path && version >= OLDEST_LLVM; version--) {
        g_autofree char *name = g_strdup_printf("llvm-symbolizer-%d", version);
        path = g_find_program_in_path(name);
    }
    return path ? path : g_find_program_in_path("llvm-symbolizer");
}

static void start(Symbols *symbols)
{
    symbols->was_started = true;
    g_autofree char *path = find_symbolizer();
    int in = -1;
    int out = -1;
    signal(SIGPIPE, SIG_IGN);
    if (path && g_spawn_async_with_pipes(NULL, (char *[]){path, NULL}, NULL,
                                         G_SPAWN_CLOEXEC_PIPES | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                         NULL, NULL, &in, &out, NULL, NULL)) {
        symbols->questions = fdopen(in, "w");
        symbols->answers = fdopen(out, "r");
    }
}

/* NULL at the empty line that ends an answer. */
static char *read_line(FILE *answers)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    return getline(&line, &capacity, answers) > 1 ? g_strdup(g_strchomp(line)) : NULL;
}

static GStrv ask(Symbols *symbols, const char *module, const char *offset)
{
    g_autoptr(GStrvBuilder) frames = g_strv_builder_new();
    if (!symbols->was_started)
        start(symbols);
    if (!symbols->questions || fprintf(symbols->questions, "\"%s\" %s\n", module, offset) < 0 ||
        fflush(symbols->questions) != 0)
        return g_strv_builder_end(frames);
    for (char *function; (function = read_line(symbols->answers)); g_free(function)) {
        g_autofree char *place = read_line(symbols->answers);
        g_autofree char *frame = place && !g_str_has_prefix(place, "??")
                                     ? g_strdup_printf("%s %s", function, place)
                                     : g_strdup_printf("%s (%s+%s)", function, module, offset);
        if (!g_str_equal(function, "??"))
            g_strv_builder_add(frames, frame);
    }
    return g_strv_builder_end(frames);
}

static char *const *frames_at(Symbols *symbols, const GMatchInfo *match)
{
    g_autofree char *module = g_match_info_fetch(match, 3);
    g_autofree char *offset = g_match_info_fetch(match, 4);
    g_autofree char *key = g_strconcat(module, " ", offset, NULL);
    GStrv frames = g_hash_table_lookup(symbols->known, key);
    if (!frames) {
        frames = ask(symbols, module, offset);
        g_hash_table_insert(symbols->known, g_steal_pointer(&key), frames);
    }
    return frames;
}

char *symbols_resolve(Symbols *symbols, const char *output)
{
    GString *resolved = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    int number = 0;
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!strchr(*line, '#') || !g_regex_match(symbols->bare_frame, *line, 0, &match)) {
            g_string_append_printf(resolved, "%s\n", *line);
            continue;
        }
        g_autofree char *given = g_match_info_fetch(match, 1);
        g_autofree char *address = g_match_info_fetch(match, 2);
        number = g_str_equal(given, "0") ? 0 : number;
        char *const *frames = frames_at(symbols, match);
        if (!*frames)
            g_string_append_printf(resolved, "    #%d%s\n", number++, strstr(*line, " 0x"));
        for (; *frames; frames++)
            g_string_append_printf(resolved, "    #%d %s in %s\n", number++, address, *frames);
    }
    return g_string_free(resolved, false);
}

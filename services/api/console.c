#include "api/console.h"

#include "base/program.h"
#include "base/text.h"
#include "service/service.h"
#include "workspace/folder.h"

#define FOLDER "../share/sherpa/console"
#define PAGE_FILE "index.html"
#define PAGE "/" PAGE_FILE
/* Each name in it has a digest of the file's contents. */
#define ASSETS "assets"
#define MAX_FILE_BYTES (16 << 20)
/* A weight of zero is a refusal. */
#define WANTS_GZIP "\\bgzip\\b(?! *; *q=[0.]+ *(,|$))"

/* No inline script or style, no other origin, and no string may be parsed as markup. */
#define POLICY                                                                                   \
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; " \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "          \
    "require-trusted-types-for 'script'"

struct Console {
    GHashTable *files; /* the path in a URL, to a GString */
};

static const struct {
    const char *suffix;
    const char *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".woff2", "font/woff2"},
};

static const char *type_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(path, types[i].suffix))
            return types[i].type;
    }
    return "application/octet-stream";
}

static void free_contents(void *contents)
{
    g_string_free(contents, true);
}

static void load_file(Console *console, const Folder *folder, const char *path)
{
    GString *contents = folder_read(folder, path, MAX_FILE_BYTES, NULL);
    if (contents)
        g_hash_table_insert(console->files, g_build_filename("/", path, NULL), contents);
}

Console *console_load(void)
{
    Console *console = g_new0(Console, 1);
    console->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_contents);
    g_autofree char *root = program_sibling(FOLDER);
    g_autoptr(Folder) folder = folder_open(root, NULL);
    g_auto(GStrv) names = folder ? folder_list(folder, ASSETS, NULL) : NULL;
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename(ASSETS, *name, NULL);
        load_file(console, folder, path);
    }
    if (names)
        load_file(console, folder, PAGE_FILE);
    return console;
}

void console_free(Console *console)
{
    g_hash_table_unref(console->files);
    g_free(console);
}

static bool header_matches(const HttpRequest *request, const char *name, const char *pattern)
{
    const char *value = http_header(request, name);
    return value && g_regex_match_simple(pattern, value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void send_file(const Console *console, HttpRequest *request, const char *path)
{
    g_autofree char *packed_path = g_strconcat(path, ".gz", NULL);
    const GString *packed = g_hash_table_lookup(console->files, packed_path);
    const GString *contents = g_hash_table_lookup(console->files, path);
    if (packed && header_matches(request, "Accept-Encoding", WANTS_GZIP)) {
        http_add_header(request, "Content-Encoding", "gzip");
        contents = packed;
    }
    http_add_header(request, "Vary", "Accept-Encoding");
    http_add_header(request, "Content-Security-Policy", POLICY);
    http_add_header(request, "Referrer-Policy", "same-origin");
    request->immutable = !g_str_equal(path, PAGE);
    http_send(request, 200, type_of(path), contents->str, contents->len);
}

/* The page has its own router, so it answers wherever a browser goes. Other clients get a 404. */
static bool is_view(const HttpRequest *request)
{
    if (service_is_probe(request->path) || g_str_has_prefix(request->path, "/" ASSETS "/"))
        return false;
    return g_str_equal(request->path, "/") || header_matches(request, "Accept", "text/html");
}

bool console_answer(const Console *console, HttpRequest *request)
{
    if (text_index(STRINGS("GET", "HEAD"), request->method) < 0)
        return false;
    if (g_hash_table_contains(console->files, request->path))
        send_file(console, request, request->path);
    else if (!is_view(request))
        return false;
    else if (g_hash_table_contains(console->files, PAGE))
        send_file(console, request, PAGE);
    else
        http_send_error(request, 404, "not_found",
                        "this copy of Sherpa has no console in share/sherpa/console, but its API "
                        "works; install a copy that was built with Node.js, then restart the API");
    return true;
}

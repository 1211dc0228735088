/* Parsing of sources. It is stricter than Git, so that both always agree on what the host is. */
#include "origin/origin.h"

#include <string.h>

#define MAX_SLUG_CHARACTERS 48
#define MAX_PORT 65535

/* [credentials@]host[:port], where the credentials end at the last "@". */
#define HOST "(?<host>[a-z0-9_][a-z0-9._-]*|\\[[0-9a-f:.]+\\])"
#define URL_PATTERN "^((?<user>[^/]*)@)?" HOST "(:(?<port>\\d{0,5}))?(?<path>/[^@?#]*)?\\z"
#define SCP_PATTERN "^((?<user>[^/:@]+)@)?" HOST ":(?<path>[^@:-][^@]*)\\z"

typedef struct {
    const char *prefix;
    OriginKind kind;
    int port;
} Scheme;

static const Scheme schemes[] = {
    {"https://", ORIGIN_HTTPS, 443}, {"http://", ORIGIN_HTTP, 80}, {"git://", ORIGIN_GIT, 9418},
    {"ssh://", ORIGIN_SSH, 22},      {"file://", ORIGIN_FILE, 0},
};

static const Scheme scp_like = {"", ORIGIN_SSH, 22};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool has_control_character(const char *text)
{
    return matches("[\\x01-\\x1f\\x7f]", text);
}

/* Whether Git would take the text for a URL. "./a:b" is a folder and "a:b" is not. */
static bool is_url(const char *text)
{
    return text[strcspn(text, ":/")] == ':';
}

static char *slug_of(const char *path)
{
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    g_autofree char *ascii = g_str_to_ascii(valid, "C");
    g_autoptr(GRegex) suffix = g_regex_new("/*(\\.git)?/*\\z", 0, 0, NULL);
    g_autofree char *stem = g_regex_replace_literal(suffix, ascii, -1, 0, "", 0, NULL);
    g_autofree char *name = g_path_get_basename(stem);
    g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._", '-');
    const char *start = name + strspn(name, ".-");
    return g_strndup(*start ? start : "repository", MAX_SLUG_CHARACTERS);
}

static void set_local(Origin *origin, OriginKind kind, const char *path)
{
    origin->kind = kind;
    origin->is_local = true;
    origin->path = g_canonicalize_filename(path, NULL);
    origin->host = g_strdup("");
    origin->credentials = g_strdup("");
    if (kind == ORIGIN_FOLDER) {
        origin->location = g_strdup(origin->path);
        return;
    }
    g_autoptr(GString) url = g_string_new(origin->path);
    g_string_replace(url, "%", "%25", 0);
    /* A URL's final space would be stripped when it is read again. */
    if (g_str_has_suffix(url->str, " "))
        g_string_append(g_string_truncate(url, url->len - 1), "%20");
    origin->location = g_strconcat("file://", url->str, NULL);
}

static bool parse_file_url(Origin *origin, const char *rest, GError **error)
{
    if (g_str_has_prefix(rest, "localhost/"))
        rest += strlen("localhost");
    if (*rest != '/')
        return fail(error, FAULT_INVALID,
                    "a file:// URL needs an absolute path, as in file:///home/me/library");
    /* Like Git, take a "%" that starts no escape as itself. */
    g_autofree char *decoded = g_uri_unescape_string(rest, NULL);
    if (decoded && has_control_character(decoded))
        return fail(error, FAULT_INVALID, "the URL encodes a control character; remove it");
    set_local(origin, ORIGIN_FILE, decoded ? decoded : rest);
    return true;
}

/* One spelling for a user name or password, however much of it was encoded. */
static char *encode_secret(const char *text)
{
    g_autofree char *decoded = g_uri_unescape_string(text, NULL);
    return g_uri_escape_string(decoded ? decoded : text, NULL, false);
}

/*
 * Over HTTP a user name alone is often a token, so it counts as a credential. Over SSH it is part
 * of the address, and is returned in *login with its "@".
 */
static bool split_user(Origin *origin, const char *text, char **login, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    bool has_password = parts[0] && parts[1];
    g_autofree char *user = encode_secret(parts[0] ? parts[0] : "");
    g_autofree char *password = encode_secret(has_password ? parts[1] : "");
    bool is_login = origin->kind == ORIGIN_SSH && *user;

    *login = is_login ? g_strconcat(user, "@", NULL) : g_strdup("");
    origin->credentials = has_password || (*user && !is_login)
                              ? g_strconcat(user, ":", password, NULL)
                              : g_strdup("");
    if (matches("%([01].|7f)", origin->credentials) ||
        (is_login && !matches("^\\w[\\w.-]*$", user)))
        return fail(error, FAULT_INVALID,
                    "the URL's user name or password has a character that Git cannot send");
    return true;
}

static char *group(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);
    return text ? text : g_strdup("");
}

static bool parse_remote(Origin *origin, const Scheme *scheme, const char *rest, GError **error)
{
    g_autoptr(GRegex) shape = g_regex_new(scheme == &scp_like ? SCP_PATTERN : URL_PATTERN,
                                          G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(shape, rest, 0, &match))
        return fail(error, FAULT_INVALID,
                    "the URL is malformed; write it as https://host/path with no \"?\" or \"#\", "
                    "and percent-encode any \"/\" in a password and any \"@\" in the path");

    g_autofree char *user = group(match, "user");
    g_autofree char *host = group(match, "host");
    g_autofree char *port = group(match, "port");
    g_autofree char *login = NULL;
    origin->kind = scheme->kind;
    origin->path = group(match, "path");
    origin->port = *port ? (int)g_ascii_strtoll(port, NULL, 10) : scheme->port;
    origin->host = *host == '[' ? g_ascii_strdown(host + 1, (gssize)strlen(host) - 2)
                                : g_ascii_strdown(host, -1);
    if (origin->port < 1 || origin->port > MAX_PORT)
        return fail(error, FAULT_INVALID, "the URL's port must be from 1 to %d", MAX_PORT);
    /* Git decodes these URLs before it looks for the host, and takes "@[" for its start. */
    if ((origin->kind == ORIGIN_GIT || origin->kind == ORIGIN_SSH) &&
        matches("%([01].|40)", origin->path))
        return fail(error, FAULT_INVALID,
                    "the URL's path encodes an \"@\" or a control character; use an https URL");
    if (!split_user(origin, user, &login, error))
        return false;

    const char *colon = *port || scheme == &scp_like ? ":" : "";
    origin->location = g_strconcat(scheme->prefix, login, host, colon, port, origin->path, NULL);
    return true;
}

static bool parse_url(Origin *origin, const char *text, GError **error)
{
    for (const Scheme *scheme = schemes; scheme < schemes + G_N_ELEMENTS(schemes); scheme++) {
        size_t length = strlen(scheme->prefix);
        if (g_ascii_strncasecmp(text, scheme->prefix, length) == 0)
            return scheme->kind == ORIGIN_FILE ? parse_file_url(origin, text + length, error)
                                               : parse_remote(origin, scheme, text + length, error);
    }
    if (matches("^[^/:\\[]*:(:|//)", text))
        return fail(error, FAULT_INVALID,
                    "the URL's scheme is not supported; use https, http, git, ssh or file");
    return parse_remote(origin, &scp_like, text, error);
}

static bool check_text(const char *text, GError **error)
{
    if (!*text)
        return fail(error, FAULT_INVALID, "the source is empty; give a Git URL or a folder");
    if (strlen(text) > ORIGIN_MAX_BYTES)
        return fail(error, FAULT_INVALID, "the source is longer than %d bytes", ORIGIN_MAX_BYTES);
    if (*text == '-')
        return fail(error, FAULT_INVALID,
                    "the source starts with a dash; write a folder of that name as ./-name");
    if (has_control_character(text) || !g_utf8_validate(text, -1, NULL))
        return fail(error, FAULT_INVALID,
                    "the source has a control character or is not UTF-8; retype or rename it");
    return true;
}

Origin *origin_parse(const char *text, GError **error)
{
    if (!check_text(text, error))
        return NULL;
    g_autoptr(Origin) origin = g_new0(Origin, 1);
    if (is_url(text)) {
        g_autofree char *url = g_strstrip(g_strdup(text));
        if (!parse_url(origin, url, error))
            return NULL;
    } else {
        set_local(origin, ORIGIN_FOLDER, text);
    }
    /* The location is stored and read again, and decoding or a folder's path may have spoilt it. */
    if (!check_text(origin->location, error))
        return NULL;
    origin->slug = slug_of(origin->path);
    return g_steal_pointer(&origin);
}

Origin *origin_parse_relative(const Origin *base, const char *text, GError **error)
{
    if (!g_str_has_prefix(text, "./") && !g_str_has_prefix(text, "../"))
        return origin_parse(text, error);

    g_autofree char *joined = g_build_filename("/", base->path, text, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, NULL);
    if (base->is_local)
        return origin_parse(path, error);

    int server_length = (int)(strlen(base->location) - strlen(base->path));
    bool from_home = *base->path && *base->path != '/'; /* as in host:path */
    g_autofree char *url =
        g_strdup_printf("%.*s%s", server_length, base->location, from_home ? path + 1 : path);
    return origin_parse(url, error);
}

void origin_free(Origin *origin)
{
    if (!origin)
        return;
    g_free(origin->location);
    g_free(origin->credentials);
    g_free(origin->slug);
    g_free(origin->host);
    g_free(origin->path);
    g_strfreev(origin->named_addresses);
    g_free(origin);
}

bool origin_same_server(const Origin *one, const Origin *other)
{
    return !one->is_local && one->kind == other->kind && one->port == other->port &&
           g_str_equal(one->host, other->host);
}

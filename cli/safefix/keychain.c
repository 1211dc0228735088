#include "safefix/keychain.h"

#include "base/text.h"

#include <libsecret/secret.h>
#include <string.h>
#include <sys/stat.h>

static const SecretSchema schema = {
    "sherpa.safe-fix.Key",
    SECRET_SCHEMA_NONE,
    {{"endpoint", SECRET_SCHEMA_ATTRIBUTE_STRING}},
};

static bool answered(const GError *cause, GError **error)
{
    return !cause ||
           fail(error, FAULT_UNAVAILABLE,
                "the keychain cannot be used (%s); without one, put the key in a file of mode 0600 "
                "and name that in llm.key_file",
                cause->message);
}

bool keychain_lookup(const char *url, char **key, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *stored = secret_password_lookup_sync(&schema, NULL, &cause, "endpoint", url, NULL);
    *key = g_strdup(stored);
    secret_password_free(stored);
    return answered(cause, error);
}

bool keychain_store(const char *url, const char *key, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *label = g_strconcat("safe-fix: ", url, NULL);
    secret_password_store_sync(&schema, SECRET_COLLECTION_DEFAULT, label, key, NULL, &cause,
                               "endpoint", url, NULL);
    return answered(cause, error);
}

bool keychain_clear(const char *url, GError **error)
{
    g_autoptr(GError) cause = NULL;
    secret_password_clear_sync(&schema, NULL, &cause, "endpoint", url, NULL);
    return answered(cause, error);
}

char *keychain_trim(const char *text, GError **error)
{
    g_auto(GStrv) lines = text_lines(text);
    g_autofree char *key = g_strstrip(g_strjoinv("\n", lines));
    if (strlen(key) <= KEYCHAIN_MAX_KEY_BYTES &&
        g_regex_match_simple("^[!-~]+\\z", key, G_REGEX_RAW, 0))
        return g_steal_pointer(&key);
    fail(error, FAULT_INVALID, "a key is one word of at most %d ASCII characters",
         KEYCHAIN_MAX_KEY_BYTES);
    return NULL;
}

char *keychain_read_file(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *text = NULL;
    if (stat(path, &status) < 0)
        fail_errno(error, "cannot read the file");
    else if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 077)
        fail(error, FAULT_INVALID, "it must be your own file, of mode 0600; run chmod 600 on it");
    else if (g_file_get_contents(path, &text, NULL, error))
        return keychain_trim(text, error);
    return NULL;
}

#include "known.h"

#include "apimodel/name.h"

#include <string.h>

static const unsigned uses_by_letter[128] = {
    ['-'] = 0,
    ['r'] = USE_READ | USE_ADVANCED,
    ['w'] = USE_WRITTEN | USE_ADVANCED,
    ['b'] = USE_READ, /* as bytes, but perhaps those of one object */
    ['o'] = USE_WRITTEN,
    ['a'] = USE_READ | USE_WRITTEN | USE_ADVANCED | USE_MEASURED,
    ['m'] = USE_READ | USE_ADVANCED | USE_MEASURED,
    ['s'] = USE_READ | USE_ADVANCED | USE_SCANNED,
    ['p'] = USE_READ | USE_ADVANCED | USE_PATH,
    ['f'] = USE_READ | USE_ADVANCED | USE_FORMAT,
    ['x'] = USE_FREED,
};

static const Known functions[] = {
    {" malloc calloc aligned_alloc memalign ", "-", EFFECT_ALLOCATES},
    {" realloc reallocarray ", "x-", EFFECT_ALLOCATES | EFFECT_FREES},
    {" strdup ", "m", EFFECT_ALLOCATES},
    {" strndup ", "r-", EFFECT_ALLOCATES},
    {" asprintf vasprintf ", "ofb", EFFECT_ALLOCATES},
    {" free fclose ", "x", EFFECT_FREES},

    {" memcpy memmove mempcpy ", "ob-", .returns_first = true, .fills_first = true},
    {" memset bzero explicit_bzero ", "o-", .returns_first = true, .fills_first = true},
    {" memcmp bcmp strncmp strncasecmp ", "rr-"},
    {" memchr memrchr memmem ", "r-r-", .returns_first = true},
    {" strnlen ", "r-"},
    {" strlen strcmp strcasecmp strcoll puts getenv ", "m"},
    {" strcpy stpcpy strlcpy ", "wm-", .returns_first = true},
    {" strncpy ", "wr-", .returns_first = true},
    {" strcat strlcat strtok strtok_r ", "am-", .returns_first = true},
    {" strncat ", "ar-", .returns_first = true},
    {" strchr strrchr strstr strcasestr strpbrk ", "s", .returns_first = true},
    {" strspn strcspn atoi atol atoll atof ", "s"},
    {" strtol strtoul strtoll strtoull strtod strtof strtold strtoimax strtoumax ", "so-"},
    {" sscanf vsscanf ", "sfo"},

    {" printf vprintf ", "fb"},
    {" fprintf vfprintf dprintf syslog ", "-fb"},
    {" sprintf vsprintf ", "wfb"},
    {" snprintf vsnprintf strftime ", "w-fb"},
    {" fread fgets ", "w-"},
    {" fwrite ", "r-"},
    {" fputs ", "m-"},

    {" fopen fopen64 freopen open open64 creat opendir stat lstat access realpath chdir mkdir "
     "rmdir unlink remove dlopen system popen execl execlp execv execve execvp getaddrinfo "
     "gethostbyname basic_ifstream basic_ofstream basic_fstream ",
     "p-", EFFECT_FILES},
    {" rename link symlink ", "p", EFFECT_FILES},
    {" openat unlinkat mkdirat ", "-p-", EFFECT_FILES},
    {" exit _exit _Exit quick_exit abort terminate ", "-", EFFECT_EXITS},
    {" expect ", "-", .returns_first = true},
};

const Known *known_function(const char *name)
{
    if (g_str_has_prefix(name, "__builtin_"))
        name += strlen("__builtin_");
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strstr(functions[i].names, word))
            return &functions[i];
    }
    return NULL;
}

const Known *known_hook(const char *name)
{
    /* Such a hook may take a context before the pointer, which then seems to be freed as well. */
    static const Known release = {"", "x", EFFECT_FREES};
    if (name_has(name, "*free free* dealloc*"))
        return &release;
    if (name_has(name, "realloc* *realloc"))
        return known_function("realloc");
    return name_has(name, "*alloc alloc*") ? known_function("malloc") : NULL;
}

unsigned known_uses(const Known *known, unsigned position)
{
    size_t last = strlen(known->arguments) - 1;
    return uses_by_letter[(unsigned char)known->arguments[MIN(position, last)]];
}

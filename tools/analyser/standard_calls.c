#include "standard_calls.h"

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
    ['c'] = USE_READ | USE_ADVANCED | USE_PATH | USE_COMMAND,
    ['f'] = USE_READ | USE_ADVANCED | USE_FORMAT,
    ['x'] = USE_FREED,
    ['n'] = USE_SIZES,
    ['d'] = USE_DESCRIPTOR,
};

static const StandardCall functions[] = {
    {" malloc calloc aligned_alloc memalign ", "n", EFFECT_ALLOCATES},
    {" realloc reallocarray ", "xn", EFFECT_ALLOCATES | EFFECT_FREES},
    {" alloca reserve ", "n"},
    {" resize ", "n-"},
    {" strdup ", "m", EFFECT_ALLOCATES},
    {" strndup ", "r-", EFFECT_ALLOCATES},
    {" asprintf vasprintf ", "ofb", EFFECT_ALLOCATES},
    {" free fclose ", "x", EFFECT_FREES},

    {" memcpy memmove mempcpy ", "ob-", .returns_first = true, .fills_first = true},
    {" memset bzero explicit_bzero ", "o-", .returns_first = true, .fills_first = true},
    {" memcmp bcmp strncmp strncasecmp ", "rr-"},
    {" memchr memrchr memmem ", "r-r-", .returns_first = true},
    {" strnlen wcsnlen ", "r-"},
    {" strlen wcslen wcscmp strcmp strcasecmp strcoll puts getenv ", "m"},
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
     "dlopen basic_ifstream basic_ofstream basic_fstream ",
     "p-", EFFECT_FILES},
    {" openat mkdirat ", "dp-", EFFECT_FILES},
    {" exit _exit _Exit quick_exit abort terminate ", "-", EFFECT_EXITS},
    {" longjmp _longjmp siglongjmp ", "-", EFFECT_EXITS},
    {" expect ", "-", .returns_first = true},
};

/* Methods and algorithms have many of these names too, so here the scope counts. */
static const StandardCall system_calls[] = {
    {" read pread pread64 ", "dw-"},
    {" write pwrite pwrite64 ", "dr-"},
    {" close dup dup2 lseek lseek64 fsync ftruncate fcntl ioctl isatty fdopen readv writev ", "d-"},
    {" fstat fstat64 ", "do"},
    {" mmap mmap64 ", "-n--d-"},

    {" sleep usleep nanosleep clock_nanosleep pause sigwait sigsuspend wait waitpid getchar "
     "getchar_unlocked getwchar getpass select pselect poll ppoll epoll_wait "
     "std::this_thread::sleep_for std::this_thread::sleep_until ",
     "-", EFFECT_WAITS},
    {" scanf vscanf ", "fo", EFFECT_WAITS},
    {" gets ", "w", EFFECT_WAITS},
    {" accept accept4 connect listen ", "d-", EFFECT_WAITS},
    {" recv recvfrom recvmsg ", "dw-", EFFECT_WAITS},
    {" send sendto sendmsg ", "dr-", EFFECT_WAITS},
    {" getaddrinfo gethostbyname ", "p-", EFFECT_FILES | EFFECT_WAITS},

    {" link symlink ", "p", EFFECT_FILES},
    {" rmdir unlink remove truncate std::filesystem::remove std::filesystem::remove_all ", "p-",
     EFFECT_FILES | EFFECT_DESTROYS},
    {" rename std::filesystem::rename ", "p", EFFECT_FILES | EFFECT_DESTROYS},
    {" unlinkat renameat ", "dp-", EFFECT_FILES | EFFECT_DESTROYS},
    {" system popen execl execle execlp execv execve execvp ", "c-",
     EFFECT_FILES | EFFECT_DESTROYS | EFFECT_RUNS},
    {" posix_spawn posix_spawnp ", "oc-", EFFECT_FILES | EFFECT_DESTROYS | EFFECT_RUNS},
    {" fork vfork daemon kill killpg raise alarm ", "-", EFFECT_DESTROYS | EFFECT_RUNS},
};

static const StandardCall *find(const StandardCall *table, size_t count, const char *name)
{
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < count; i++) {
        if (strstr(table[i].names, word))
            return &table[i];
    }
    return NULL;
}

const StandardCall *standard_call(const char *name, const char *qualified_name)
{
    if (g_str_has_prefix(name, "__builtin_"))
        name += strlen("__builtin_");
    const StandardCall *known = find(functions, G_N_ELEMENTS(functions), name);
    return known ? known : find(system_calls, G_N_ELEMENTS(system_calls), qualified_name);
}

const StandardCall *standard_call_for_hook(const char *name)
{
    /* Such a hook may take a context before the pointer, which then seems to be freed as well. */
    static const StandardCall release = {"", "x", EFFECT_FREES};
    if (name_has(name, WORDS_DEALLOCATING))
        return &release;
    if (name_has(name, WORDS_REALLOCATING))
        return standard_call("realloc", "");
    return name_has(name, WORDS_ALLOCATING) ? standard_call("malloc", "") : NULL;
}

unsigned standard_call_uses(const StandardCall *known, unsigned position)
{
    size_t last = strlen(known->arguments) - 1;
    return uses_by_letter[(unsigned char)known->arguments[MIN(position, last)]];
}

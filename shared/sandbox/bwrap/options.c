#include "sandbox/bwrap/options.h"

#include "base/text.h"

#include <glob.h>
#include <string.h>
#include <sys/resource.h>

#define SHARED_MEMORY_BYTES (64 * MEBIBYTE)

static const char search_path[] = SHERPA_LLVM_BIN ":/usr/local/bin:/usr/bin:/bin";

/* Of /etc, only what a toolchain needs: cc, awk and java are links through alternatives. */
static const char *const system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/debian_version",
    "/etc/os-release",
    "/etc/maven/m2.conf",
    "/etc/maven/logging",
    NULL,
};

static const char *const network_paths[] = {
    "/etc/resolv.conf",         "/etc/hosts",
    "/etc/nsswitch.conf",       "/etc/services",
    "/etc/ssl/certs",           "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",        "/etc/ca-certificates",
    "/etc/ssh/ssh_known_hosts", NULL,
};

#define ADD(options, ...) add(options, STRINGS(__VA_ARGS__))

static void add(GString *options, const char *const *words)
{
    for (; *words; words++)
        g_string_append_len(options, *words, (gssize)strlen(*words) + 1);
}

static void add_number(GString *options, const char *option, gint64 number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    ADD(options, option, text);
}

static void add_host_paths(GString *options, const char *const *paths)
{
    for (; *paths; paths++) {
        /* Where /lib is a link into /usr, tools that resolve "/lib/.." rely on its being one. */
        g_autofree char *target = g_file_read_link(*paths, NULL);
        if (target && g_str_has_prefix(target, "usr/"))
            ADD(options, "--symlink", target, *paths);
        else
            ADD(options, "--ro-bind-try", *paths, *paths);
    }
}

/* A JDK links to its settings there, in a folder that is named for its version. */
static void add_java_settings(GString *options)
{
    glob_t found = {0};
    if (glob("/etc/java*", 0, NULL, &found) == 0)
        add_host_paths(options, (const char *const *)found.gl_pathv);
    globfree(&found);
}

static void add_isolation(GString *options, const SandboxSpec *spec)
{
    /* In a user namespace of its own making, a command could mount a tmpfs of any size. */
    ADD(options, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL");
    ADD(options, "--uid", "65534", "--gid", "65534", "--hostname", "sandbox");
    ADD(options, "--die-with-parent", "--new-session");
    if (spec->network)
        ADD(options, "--share-net");
}

static void add_system(GString *options, const SandboxSpec *spec)
{
    add_host_paths(options, system_paths);
    add_java_settings(options);
    if (spec->network)
        add_host_paths(options, network_paths);
    add_number(options, "--file", BWRAP_FD_PASSWD);
    ADD(options, "/etc/passwd");
    add_number(options, "--file", BWRAP_FD_GROUP);
    ADD(options, "/etc/group");

    ADD(options, "--proc", "/proc", "--dev", "/dev");
    add_number(options, "--size", SHARED_MEMORY_BYTES);
    ADD(options, "--tmpfs", "/dev/shm");
    add_number(options, "--size", spec->config->sandbox_tmp_mb * MEBIBYTE);
    ADD(options, "--tmpfs", "/tmp");

    if (!g_str_has_prefix(SHERPA_LLVM_BIN, "/usr/")) {
        g_autofree char *llvm = g_path_get_dirname(SHERPA_LLVM_BIN);
        add_host_paths(options, STRINGS(llvm));
    }
}

GString *bwrap_options(const SandboxSpec *spec, const char *const *sources, const Launch *launch)
{
    GString *options = g_string_new(NULL);
    add_number(options, "--json-status-fd", BWRAP_FD_STATUS);
    add_isolation(options, spec);
    add_system(options, spec);
    each_mount (mount, spec)
        ADD(options, mount->writable ? "--bind" : "--ro-bind", *sources++, mount->at);
    /* Each is a tmpfs that could otherwise take half of the memory. */
    ADD(options, "--remount-ro", "/dev", "--remount-ro", "/");

    ADD(options, "--chdir", launch->directory, "--setenv", "PATH", search_path);
    for (char **entry = launch->environment; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        ADD(options, "--setenv", parts[0], parts[1]);
    }
    return options;
}

/* A limit can only be lowered, so the host's wins where it is stricter. */
static char *limit_option(const char *name, int resource, gint64 wanted)
{
    struct rlimit host = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &host);
    return g_strdup_printf("--%s=%" G_GUINT64_FORMAT, name,
                           (guint64)MIN(host.rlim_max, (rlim_t)wanted));
}

GStrv bwrap_argv(const char *program, const Config *config, const Launch *launch)
{
    g_autofree char *options_fd = g_strdup_printf("%d", BWRAP_FD_OPTIONS);
    /* Set inside the new user namespace, this counts the sandbox's processes and no others. */
    g_autofree char *processes = limit_option("nproc", RLIMIT_NPROC, config->sandbox_processes);
    g_autofree char *file_size =
        limit_option("fsize", RLIMIT_FSIZE, backend_max_file_bytes(config));

    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, program, "--args", options_fd, "--", "/usr/bin/prlimit",
                            processes, file_size, "--core=0", "--", NULL);
    g_strv_builder_addv(argv, (const char **)launch->argv);
    return g_strv_builder_end(argv);
}

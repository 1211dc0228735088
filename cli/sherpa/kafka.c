#include "sherpa/kafka.h"

#include "base/fd.h"
#include "base/text.h"
#include "sherpa/port.h"
#include "sherpa/signals.h"
#include "workspace/digest.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#define OLDEST_JAVA 17
#define UNFINISHED_JARS "kafka.new"
#define LOCK_FD 3
#define LOCK_POLL_SEC 0.1
#define STARTUP_SEC 30.0
/* The length of 16 bytes in Base64. Hexadecimal digits are Base64 too. */
#define CLUSTER_ID_CHARACTERS 22

extern const char embedded_kafka_pom[];
extern const char embedded_kafka_properties_in[];
extern const char embedded_kafka_jvm_in[];

/* 0 if it does not tell. Java 8 and before call themselves 1. */
static int java_version(char *java)
{
    g_autofree char *banner = NULL;
    g_spawn_sync(NULL, (char *[]){java, "-fullversion", NULL}, NULL, G_SPAWN_STDOUT_TO_DEV_NULL,
                 NULL, NULL, NULL, &banner, NULL, NULL);
    const char *quote = banner ? strchr(banner, '"') : NULL;
    return quote ? (int)g_ascii_strtoll(quote + 1, NULL, 10) : 0;
}

static char *find_java(GError **error)
{
    const char *home = g_getenv("JAVA_HOME");
    g_autofree char *in_home = home && *home ? g_build_filename(home, "bin", "java", NULL) : NULL;
    g_autofree char *java = g_find_program_in_path(in_home ? in_home : "java");
    if (java && java_version(java) >= OLDEST_JAVA)
        return g_steal_pointer(&java);
    fail(error, FAULT_INVALID,
         "Kafka needs Java %d or later, and %s has none. Install it (the package "
         "default-jre-headless on Debian and Ubuntu), or name a running Kafka in "
         "SHERPA_KAFKA_BROKERS.",
         OLDEST_JAVA, in_home ? "JAVA_HOME" : "PATH");
    return NULL;
}

/* The user's own, with its proxies and Maven options, but none of Sherpa's secrets. */
static GStrv maven_environment(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++) {
        if (!g_str_has_prefix(*variable, "SHERPA_") && !g_str_has_prefix(*variable, "MINIMAX_"))
            g_strv_builder_add(kept, *variable);
    }
    return g_strv_builder_end(kept);
}

static bool run_maven(const Folder *cache, int lock_fd, GError **error)
{
    g_autofree char *maven = g_find_program_in_path("mvn");
    if (!maven)
        return fail(error, FAULT_INVALID,
                    "Kafka is fetched with Maven, which is not installed. Install it (the package "
                    "maven), or name a running Kafka in SHERPA_KAFKA_BROKERS.");
    if (!tree_remove(cache, UNFINISHED_JARS, error) || !tree_remove(cache, "maven.log", error) ||
        !folder_write_text(cache, "kafka.pom", embedded_kafka_pom, error))
        return false;

    g_printerr("Fetching Kafka with Maven, once, into %s\n", folder_path(cache));
    g_autofree char *log_path = g_build_filename(folder_path(cache), "maven.log", NULL);
    g_auto(GStrv) environment = maven_environment();
    ChildSpec spec = {
        .name = "Maven",
        .log_path = log_path,
        .process = {STRINGS(maven, "--batch-mode", "--quiet", "--strict-checksums",
                            "--update-snapshots", "--file", "kafka.pom",
                            ("-Djars=" UNFINISHED_JARS)),
                    (const char *const *)environment, folder_path(cache),
                    .descriptors = {[LOCK_FD] = lock_fd}},
        .interruptible = true,
    };
    g_autoptr(GError) cause = NULL;
    if (supervisor_run_once(&spec, &cause))
        return true;
    if (!fault_is(cause, FAULT_SYSTEM))
        return fail_with(error, &cause);
    return fail(error, FAULT_INVALID,
                "Maven could not fetch Kafka; %s says why. Check the network, and any proxy or "
                "mirror in ~/.m2/settings.xml.",
                log_path);
}

static char *seal_of(const char *name)
{
    return g_strconcat(name, ".seal", NULL);
}

static bool is_whole(const Folder *cache, const char *name)
{
    g_autoptr(Folder) jars = folder_enter(cache, name, NULL);
    g_autofree char *seal = seal_of(name);
    return digest_seal_holds(jars, cache, seal);
}

static bool keep(const Folder *cache, const char *name, GError **error)
{
    int cache_fd = folder_fd(cache);
    g_autoptr(Folder) jars = folder_enter(cache, UNFINISHED_JARS, error);
    g_autofree char *seal = seal_of(name);
    return jars && digest_seal(jars, cache, seal, error) && tree_remove(cache, name, error) &&
           (renameat(cache_fd, UNFINISHED_JARS, cache_fd, name) == 0 ||
            fail_errno(error, "cannot keep Kafka in %s", folder_path(cache)));
}

/* The folder gets its name only when it is whole, and only one process at a time fills it. */
static bool fetch(const Folder *cache, const char *name, GError **error)
{
    int cache_fd = folder_fd(cache);
    SCOPED_FD int lock_fd = openat(cache_fd, "kafka.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (lock_fd < 0)
        return fail_errno(error, "cannot write in %s; set XDG_CACHE_HOME", folder_path(cache));
    while (flock(lock_fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return fail_errno(error, "cannot lock %s; set XDG_CACHE_HOME", folder_path(cache));
        if (!signals_sleep(LOCK_POLL_SEC, error))
            return false;
    }
    return is_whole(cache, name) || (run_maven(cache, lock_fd, error) && keep(cache, name, error));
}

bool kafka_install(KafkaProgram *program, GError **error)
{
    if (!(program->java = find_java(error)))
        return false;
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "sherpa", NULL);
    g_autoptr(Folder) cache = folder_create(path, error);
    if (!cache)
        return false;
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, embedded_kafka_pom, -1);
    g_autofree char *name = g_strdup_printf("kafka-%.12s", digest);
    program->jars = g_build_filename(folder_path(cache), name, NULL);
    return is_whole(cache, name) || fetch(cache, name, error);
}

void kafka_program_clear(KafkaProgram *program)
{
    g_free(program->java);
    g_free(program->jars);
}

static bool configure(const Folder *home, int port, GError **error)
{
    int controller_port = port_pick(error);
    if (!controller_port)
        return false;
    g_autofree char *clients = g_strdup_printf("%d", port);
    g_autofree char *controller = g_strdup_printf("%d", controller_port);
    g_autofree char *properties =
        text_expand(embedded_kafka_properties_in,
                    STRINGS("port", clients, "controller_port", controller), error);
    /* A submission may carry a repository's password. */
    return properties &&
           (chmod(folder_path(home), 0700) == 0 ||
            fail_errno(error, "cannot use %s", folder_path(home))) &&
           folder_write_text(home, "server.properties", properties, error) &&
           folder_write_text(home, "jvm.options", embedded_kafka_jvm_in, error);
}

bool kafka_start(const KafkaProgram *program, int port, const Folder *state, int lock_fd,
                 Supervisor *supervisor, GError **error)
{
    g_autoptr(Folder) home = folder_make(state, "kafka", error);
    if (!home || !configure(home, port, error))
        return false;

    g_autofree char *class_path = g_strconcat("--class-path=", program->jars, "/*", NULL);
    g_autofree char *log_path = g_build_filename(folder_path(state), "kafka.log", NULL);
    g_autofree char *random = text_random_id();
    g_autofree char *cluster_id = g_strndup(random, CLUSTER_ID_CHARACTERS);
    ChildSpec spec = {
        .name = "Kafka",
        .log_path = log_path,
        .process = {STRINGS(program->java, "@jvm.options", class_path, "kafka.tools.StorageTool",
                            "format", "--cluster-id", cluster_id, "--config", "server.properties"),
                    STRINGS("LC_ALL=C.UTF-8"), folder_path(home),
                    .descriptors = {[LOCK_FD] = lock_fd}},
        .stop_signal = SIGTERM,
        .startup_sec = STARTUP_SEC,
        .interruptible = true,
    };
    if (!folder_has_file(home, "data/meta.properties") && !supervisor_run_once(&spec, error))
        return false;
    spec.process.argv =
        STRINGS(program->java, "@jvm.options", class_path, "kafka.Kafka", "server.properties");
    return supervisor_start(supervisor, &spec, error);
}

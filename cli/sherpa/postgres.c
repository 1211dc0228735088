#include "sherpa/postgres.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define DATA "db"
#define UNFINISHED_DATA "db.new"
#define OLDEST_VERSION 14

static const char data_path[] = "/proc/self/fd/" G_STRINGIFY(POSTGRES_DATA_FD);

char *postgres_url(int fd)
{
    return g_strdup_printf("host=/proc/self/fd/%d port=5432 user=sherpa dbname=postgres", fd);
}

static char *find_packaged(const char *version)
{
    g_autofree char *pattern = g_strdup_printf("/usr/{lib/postgresql/,pgsql-}%s/bin/initdb",
                                               version ? version : "[1-9][0-9]");
    glob_t found = {0};
    char *folder = glob(pattern, GLOB_BRACE, NULL, &found) == 0
                       ? g_path_get_dirname(found.gl_pathv[found.gl_pathc - 1])
                       : NULL;
    globfree(&found);
    return folder;
}

char *postgres_find(const char *version, GError **error)
{
    char *packaged = find_packaged(version);
    g_autofree char *on_path = packaged ? NULL : g_find_program_in_path("initdb");
    if (packaged || on_path)
        return packaged ? packaged : g_path_get_dirname(on_path);
    if (version)
        fail(error, FAULT_INVALID, "this job's database needs PostgreSQL %s; install its server",
             version);
    else
        fail(error, FAULT_INVALID,
             "PostgreSQL's server is not installed. Install version %d or later (the package "
             "postgresql on Debian and Ubuntu).",
             OLDEST_VERSION);
    return NULL;
}

typedef struct {
    const Folder *data;
    Account account;
} Handover;

static TreeAction hand_over_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                                  void *context, GError **error)
{
    const Handover *handover = context;
    if (fchownat(folder_fd(handover->data), path, handover->account.uid, handover->account.gid,
                 AT_SYMLINK_NOFOLLOW) == 0)
        return TREE_CONTINUE;
    fail_errno(error, "cannot hand %s to PostgreSQL's user", folder_path(handover->data));
    return TREE_FAIL;
}

/* Also mends a folder that was copied, which changes its owner and mode. */
static bool hand_over(const Folder *data, const Account *account, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", folder_fd(data));
    struct stat status;
    if (chmod(path, 0700) < 0 || stat(path, &status) < 0)
        return fail_errno(error, "cannot use %s; run Sherpa as the user who started this job",
                          folder_path(data));
    if (!account || status.st_uid == account->uid)
        return true;
    Handover handover = {data, *account};
    return tree_walk(data, hand_over_entry, &handover, error) &&
           hand_over_entry(".", NULL, &handover, error) == TREE_CONTINUE;
}

typedef struct {
    const Folder *state;
    int lock_fd;
    const Account *account;
    const char *log_path;
} Site;

static ChildSpec child_spec_for(const Site *site, const Folder *data, const char *const *argv)
{
    return (ChildSpec){
        .name = "PostgreSQL",
        .log_path = site->log_path,
        .process = {argv, .directory = "/", .account = site->account, .orphan_signal = SIGQUIT,
                    .descriptors =
                        {[POSTGRES_DATA_FD] = folder_fd(data), [POSTGRES_LOCK_FD] = site->lock_fd}},
        .stop_signal = SIGINT,
    };
}

static bool create(const Site *site, GError **error)
{
    g_autofree char *programs = postgres_find(NULL, error);
    if (!programs || !tree_remove(site->state, UNFINISHED_DATA, error))
        return false;
    g_autoptr(Folder) data = folder_make(site->state, UNFINISHED_DATA, error);
    if (!data || !hand_over(data, site->account, error))
        return false;

    g_autofree char *initdb = g_build_filename(programs, "initdb", NULL);
    const char *const *argv =
        STRINGS(initdb, "--pgdata", data_path, "--username=sherpa", "--auth=trust",
                "--encoding=UTF8", "--locale=C", "--wal-segsize=1", "--no-sync", "--no-clean");
    ChildSpec spec = child_spec_for(site, data, argv);
    if (!supervisor_run_once(&spec, error)) {
        bool removed G_GNUC_UNUSED = tree_remove(site->state, UNFINISHED_DATA, NULL);
        return false;
    }
    int state_fd = folder_fd(site->state);
    return renameat(state_fd, UNFINISHED_DATA, state_fd, DATA) == 0 ||
           fail_errno(error, "cannot create %s/" DATA, folder_path(site->state));
}

static bool launch(const Site *site, const Folder *data, Supervisor *supervisor, GError **error)
{
    g_autoptr(GString) version = folder_read(data, "PG_VERSION", 16, error);
    g_autofree char *programs = version ? postgres_find(g_strstrip(version->str), error) : NULL;
    /* The lock proves that no server is left, though another process may have its id by now. */
    if (!programs || !tree_remove(data, "postmaster.pid", error) ||
        !tree_remove(data, ".s.PGSQL.5432.lock", error))
        return false;

    g_autofree char *postgres = g_build_filename(programs, "postgres", NULL);
    const char *const *argv =
        STRINGS(postgres, "-D", data_path, "-k", data_path, "--listen_addresses=", "--port=5432",
                "--shared_buffers=32MB", "--max_connections=200", "--max_wal_size=32MB",
                "--min_wal_size=2MB", "--wal_level=minimal", "--max_wal_senders=0",
                "--dynamic_shared_memory_type=mmap", "--log_checkpoints=off",
                "--log_parameter_max_length=0");
    ChildSpec spec = child_spec_for(site, data, argv);
    return supervisor_start(supervisor, &spec, error);
}

void postgres_drop_templates(Store *store)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, NULL);
    /* A failure costs only the space. */
    bool dropped G_GNUC_UNUSED =
        db &&
        db_script(db, "UPDATE pg_database SET datistemplate = false WHERE datistemplate", NULL) &&
        db_script(db, "DROP DATABASE IF EXISTS template0", NULL) &&
        db_script(db, "DROP DATABASE IF EXISTS template1", NULL);
}

Folder *postgres_start(const Folder *state, int lock_fd, Supervisor *supervisor, GError **error)
{
    Account account = process_unprivileged_account("postgres");
    g_autofree char *log_path = g_build_filename(folder_path(state), "postgres.log", NULL);
    Site site = {state, lock_fd, geteuid() == 0 ? &account : NULL, log_path};
    if (!folder_has_folder(state, DATA) && !create(&site, error))
        return NULL;
    g_autoptr(Folder) data = folder_enter(state, DATA, error);
    return data && hand_over(data, site.account, error) && launch(&site, data, supervisor, error)
               ? g_steal_pointer(&data)
               : NULL;
}

#include "builder/build/cache.h"

#include "base/text.h"
#include "builder/build/keys.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

static Folder *root;
static Config config;

static void make_root(void)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    root = folder_open(path, NULL);
    config = (Config){.cache_dir = (char *)folder_path(root), .cache_mb = 1};
}

static void remove_root(void)
{
    g_autoptr(Folder) parent = folder_open(g_get_tmp_dir(), NULL);
    g_autofree char *name = g_path_get_basename(folder_path(root));
    cr_assert(tree_remove(parent, name, NULL));
    folder_close(root);
}

TestSuite(cache, .init = make_root, .fini = remove_root);

/* A new folder with files, given as paths and texts in turn. */
static Folder *folder_with(const char *const *files)
{
    g_autofree char *name = text_random_id();
    Folder *folder = folder_make(root, name, NULL);
    for (; files && *files; files += 2)
        cr_assert(folder_write_text(folder, files[0], files[1], NULL));
    return folder;
}

static void store(const Cache *cache, const char *key, size_t kibibytes)
{
    g_autofree char *text = g_strnfill(kibibytes << 10, 'x');
    g_autoptr(Folder) folder = folder_with(STRINGS("a", "first", "in/b", text));
    cache_store(cache, key, folder);
}

static bool has(const Cache *cache, const char *key)
{
    g_autoptr(Folder) into = folder_with(NULL);
    bool hit = cache_restore(cache, key, into);
    cr_expect_eq(folder_has_file(into, "a"), hit);
    return hit;
}

Test(cache, the_least_recently_used_entry_goes_first)
{
    g_autoptr(Cache) cache = cache_open(&config);
    store(cache, "one", 400);
    store(cache, "two", 400);
    /* A file system's clock may be too coarse to order these. */
    cr_assert_eq(utimensat(folder_fd(root), "builds/one", (struct timespec[]){{1}, {1}}, 0), 0);
    cr_assert_eq(utimensat(folder_fd(root), "builds/two", (struct timespec[]){{2}, {2}}, 0), 0);
    cr_assert(has(cache, "one"));
    store(cache, "three", 400);
    store(cache, "huge", 1100);
    cr_expect(has(cache, "one") && has(cache, "three"));
    cr_expect(!has(cache, "two") && !has(cache, "huge"));
    g_auto(GStrv) left = folder_list(root, "builds", NULL);
    cr_expect_eq(g_strv_length(left), 2);
}

Test(cache, a_damaged_entry_is_a_miss_until_it_is_stored_again)
{
    g_autoptr(Cache) cache = cache_open(&config);
    store(cache, "key", 1);
    cr_assert(folder_write_text(root, "builds/key/files/in/b", "", NULL));
    cr_expect_not(has(cache, "key"));
    store(cache, "key", 1);
    cr_expect(has(cache, "key"));
}

Test(cache, damage_that_keeps_the_size_is_a_miss_too)
{
    g_autoptr(Cache) cache = cache_open(&config);
    store(cache, "key", 1);
    cr_assert(folder_write_text(root, "builds/key/files/a", "f1rst", NULL));
    cr_expect_not(has(cache, "key"));
    store(cache, "key", 1);
    cr_expect(has(cache, "key"));
}

Test(cache, eviction_takes_only_entries)
{
    g_autoptr(Cache) cache = cache_open(&config);
    cr_assert(folder_write_text(root, "builds/release/notes", "own", NULL));
    cr_assert_eq(utimensat(folder_fd(root), "builds/release", (struct timespec[]){{1}, {1}}, 0), 0);
    store(cache, "one", 600);
    store(cache, "two", 600);
    cr_expect_neq(has(cache, "one"), has(cache, "two"));
    cr_expect(folder_has_file(root, "builds/release/notes"));
}

Test(cache, a_link_is_kept_as_a_link)
{
    g_autoptr(Cache) cache = cache_open(&config);
    g_autoptr(Folder) from = folder_with(NULL);
    g_autoptr(Folder) into = folder_with(NULL);
    cr_assert(folder_write_text(root, "secret", "outside", NULL));
    cr_assert_eq(symlinkat("../secret", folder_fd(from), "link"), 0);
    cache_store(cache, "key", from);
    struct stat status;
    cr_expect(cache_restore(cache, "key", into) && folder_stat(into, "link", &status) &&
              S_ISLNK(status.st_mode));
}

Test(cache, a_folder_that_others_can_write_is_not_used)
{
    cache_close(cache_open(&config));
    cr_assert_eq(fchmodat(folder_fd(root), "builds", 0777, 0), 0);
    cr_expect_null(cache_open(&config));
}

static bool same_setting(const char *const *files, const char *toolchain)
{
    g_autoptr(Folder) base = folder_with(STRINGS("a.c", "1", "b.c", "2"));
    g_autoptr(Folder) other = folder_with(files);
    g_autoptr(Folder) empty = folder_with(NULL);
    g_autofree char *one = key_of_setting(base, empty, empty, "clang", NULL);
    g_autofree char *two = key_of_setting(other, empty, empty, toolchain, NULL);
    return g_str_equal(one, two);
}

Test(cache, the_bytes_of_a_checkout_make_its_key_and_its_commit_does_not)
{
    cr_expect(same_setting(STRINGS("a.c", "1", "b.c", "2", ".git/HEAD", "x"), "clang"));
    cr_expect_not(same_setting(STRINGS("a.c", "1", "b.c", "2"), "newer clang"));
    cr_expect_not(same_setting(STRINGS("a.c", "1", "b.c", "3"), "clang"));
    cr_expect_not(same_setting(STRINGS("a.c", "12", "b.c", ""), "clang"));
    cr_expect_not(same_setting(STRINGS("a.c", "1", "c.c", "2"), "clang"));
    cr_expect_not(same_setting(STRINGS("a.c", "1", "b.c", "2", ".hidden", ""), "clang"));
}

static char *key_with(const char *changed)
{
    g_autoptr(Folder) fuzz =
        folder_with(STRINGS("f.c", "#include \"one.h\"\n#include \"f.c\"", "one.h",
                            "#include \"./two.c\"", changed, "changed"));
    g_autoptr(Json) fuzzer = json_parse("{\"source\":\"f.c\",\"dictionary\":\"f.dict\"}", -1, NULL);
    g_autofree char *common = key_of_harnesses("library", NULL, fuzz, NULL);
    return key_of_fuzzer(common, fuzzer, fuzz);
}

Test(cache, a_fuzzers_key_follows_what_it_is_made_from)
{
    g_autofree char *base = key_with(NULL);
    const char *const *inputs =
        STRINGS("f.c", "f.dict", "two.c", "any.h", "imported/a.c", "build.py");
    for (const char *const *name = inputs; *name; name++) {
        g_autofree char *key = key_with(*name);
        cr_expect_str_neq(key, base, "%s", *name);
    }
    for (const char *const *name = STRINGS("g.c", "g.calls", "g.dict", "PLAN.md"); *name; name++) {
        g_autofree char *key = key_with(*name);
        cr_expect_str_eq(key, base, "%s", *name);
    }
}

/* Stands in for libFuzzer: runs a target once on each file of a folder. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    g_assert_cmpint(argc, ==, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(argv[1], 0, &error);
    g_assert_no_error(error);

    int count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *contents = NULL;
        size_t size = 0;
        g_printerr("%s\n", path);
        g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
        /* With no terminator, so that ASan sees a read past the end. */
        g_autofree uint8_t *data = g_memdup2(contents, size);
        LLVMFuzzerTestOneInput(data ? data : (const uint8_t *)"", size);
    }
    g_assert_cmpint(count, >, 0);
    return 0;
}

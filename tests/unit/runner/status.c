#include "runner/run/status.h"

#include "samples.h"

static FuzzerStatus status_after(const char *text)
{
    FuzzerStatus status = {0};
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        status_read_line(&status, *line);
    return status;
}

Test(status, follows_a_whole_session)
{
    g_autoptr(GString) text = sample_text("session");
    FuzzerStatus status = status_after(text->str);
    cr_expect(status.executing && status.seeded && status.done);
    cr_expect_eq(status.edges_total, 4);
    cr_expect_eq(status.seed_edges, 2);
    cr_expect_eq(status.edges, 4);
    cr_expect_eq(status.features, 4);
    cr_expect_eq(status.corpus_files, 3);
    cr_expect_eq(status.corpus_bytes, 5);
    cr_expect_eq(status.executions, 1228666);
    cr_expect_eq(status.rss_mb, 123);
    cr_expect_float_eq(status.cpu_sec, 2.12, 1e-6);
}

Test(status, a_crash_among_the_seeds_has_only_final_statistics)
{
    g_autoptr(GString) text = sample_text("heap-write");
    FuzzerStatus status = status_after(text->str);
    cr_expect(status.executing && !status.seeded && !status.done);
    cr_expect_eq(status.executions, 2);
}

Test(status, reads_units_and_counts_beyond_32_bits)
{
    FuzzerStatus status = status_after("#8589934592\tpulse  cov: 900 ft: 4000 corp: 812/2345Kb "
                                       "lim: 4096 exec/s: 91000 rss: 610Mb\n"
                                       "61m2.5s 0m0.5s");
    cr_expect_eq(status.executions, 8589934592);
    cr_expect_eq(status.corpus_bytes, 2345 * 1024);
    cr_expect_float_eq(status.cpu_sec, 3663, 1e-6);
}

Test(status, ignores_what_a_library_prints)
{
    FuzzerStatus status = status_after("#\n#1\n#1 item\n#2\tcov: 5\n5m\n1m2s\n1m2s 3m4s of music\n"
                                       "INFO: \nstat::\n12 apples");
    cr_expect(!status.executing && status.edges == 0 && status.cpu_sec == 0);
}

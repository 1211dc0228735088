/*
 * The files in samples/ are what real fuzzers printed, built by clang 19 from a library with one
 * fault of each kind (src/box.c, src/shelf.hpp) and its harness (fuzz/fuzz_box.cc).
 */
#pragma once

#include "crash/report.h"

#include <criterion/criterion.h>

#define SAMPLE_HARNESS "fuzz_box.cc"

static inline GString *sample_text(const char *name)
{
    g_autofree char *path = g_strdup_printf(UNIT_TEST_DIR "/samples/%s.txt", name);
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return g_string_new(text);
}

/* The sample after replacing every `old` in it. `old` may be NULL. */
static inline GString *sample_edited_text(const char *name, const char *old, const char *new)
{
    GString *text = sample_text(name);
    if (old)
        cr_assert(g_string_replace(text, old, new, 0) > 0, "%s lacks %s", name, old);
    return text;
}

static inline Report *sample_edited(const char *name, const char *old, const char *new)
{
    g_autoptr(GString) text = sample_edited_text(name, old, new);
    Report *report = report_parse(text->str, SAMPLE_HARNESS);
    cr_assert_not_null(report, "%s has no report", name);
    return report;
}

static inline Report *sample_report(const char *name)
{
    return sample_edited(name, NULL, NULL);
}

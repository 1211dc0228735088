#include "crash/identity.h"

#include "samples.h"

#include <string.h>

Test(identity, a_signature_is_the_kind_and_the_top_library_frames)
{
    static const char *const cases[][2] = {
        {"heap-write", "heap-buffer-overflow in copy_name:11 < box_parse:27"},
        {"leak", "memory-leak in box_name:18 < box_parse:35"},
        {"signed-overflow", "signed-integer-overflow in box_parse:36"},
        {"recursion", "stack-overflow in ping < pong"},
        {"assertion", "assertion-failure in box_parse:44: size < 3 && \"a short box\""},
        {"exception", "uncaught-exception in shelf::Shelf::at:4: std::out_of_range"},
        {"harness-overflow",
         "heap-buffer-overflow in LLVMFuzzerTestOneInput of ../fuzz/fuzz_box.cc"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_report(cases[i][0]);
        g_autofree char *signature = identity_signature(report);
        cr_expect_str_eq(signature, cases[i][1]);
    }
}

Test(identity, tells_which_differences_make_another_crash_and_another_finding)
{
    static const struct {
        const char *why, *sample, *old, *new;
        bool same_signature, same_id;
    } cases[] = {
        {"lines shift", "heap-write", "box.c:11:", "box.c:95:", false, true},
        {"addresses differ", "heap-write", " 0x5", " 0x6", true, true},
        {"another harness", "heap-write", "fuzz_box.cc", "fuzz_other.c", true, true},
        {"another caller", "heap-write", "box_parse", "box_load", false, true},
        {"another function", "heap-write", "copy_name", "copy_value", false, false},
        {"another kind", "heap-write", "heap-buffer", "stack-buffer", false, false},
        {"another assertion", "assertion", "size < 3", "size > 9", false, false},
        {"a recursion ends elsewhere", "recursion", "\n    #0 ",
         "\n    #0 0x1 in leaf /work/src/box.c:1\n    #0 0x1 in pong /work/src/box.c:1\n    #0 ",
         true, true},
        {"a hang is caught elsewhere", "hang", "\n    #1 ",
         "\n    #1 0x1 in leaf /work/src/box.c:1\n    #1 ", true, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) one = sample_report(cases[i].sample);
        g_autoptr(Report) other = sample_edited(cases[i].sample, cases[i].old, cases[i].new);
        g_autofree char *signature = identity_signature(one);
        g_autofree char *other_signature = identity_signature(other);
        g_autofree char *id = identity_finding(one);
        g_autofree char *other_id = identity_finding(other);
        cr_expect_eq(g_str_equal(signature, other_signature), cases[i].same_signature, "%s",
                     cases[i].why);
        cr_expect_eq(g_str_equal(id, other_id), cases[i].same_id, "%s", cases[i].why);
    }
}

Test(identity, an_overrun_with_no_line_is_told_apart_by_the_memory_that_it_missed)
{
    static const char *const cases[][4] = {
        {"heap-write", "box.c:11:5", "box.c:11:5",
         "heap-buffer-overflow in copy_name:11 < box_parse:27"},
        {"heap-write", "box.c:11:5", "box.c",
         "heap-buffer-overflow in copy_name:0 < box_parse:27, 0 bytes past its end, of "
         "copy_name:10"},
        {"global-read", "box.c:31:22", "box.c",
         "global-buffer-overflow in box_parse:0, 4 bytes past its end, of table"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = sample_edited(cases[i][0], cases[i][1], cases[i][2]);
        g_autofree char *signature = identity_fine_signature(report);
        cr_expect_str_eq(signature, cases[i][3]);
    }
}

Test(identity, leaks_through_one_allocating_helper_are_told_apart_by_its_caller)
{
    g_autoptr(GString) text = sample_edited_text("leak", "box_name", "box_alloc");
    g_autoptr(Report) one = report_parse(text->str, SAMPLE_HARNESS);
    g_string_replace(text, "box_parse", "box_load", 0);
    g_autoptr(Report) other = report_parse(text->str, SAMPLE_HARNESS);
    g_autofree char *id = identity_finding(one);
    g_autofree char *other_id = identity_finding(other);
    cr_expect_str_neq(id, other_id);
}

static Report *failing_at(const char *sample, const char *before, const char *code)
{
    Report *report = sample_report(sample);
    Frame *frame = (Frame *)stack_innermost(report->stack, OWNER_LIBRARY);
    frame->excerpt = g_strdupv((char *[]){(char *)before, "{", (char *)code, NULL});
    frame->first_line = frame->line - 2;
    return report;
}

Test(identity, failures_that_name_no_condition_are_told_apart_by_the_line_before)
{
    static const struct {
        const char *code;
        bool same_id;
    } cases[] = {{"    assert(0);", false}, {"abort();", false}, {"assert(size < 3);", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) one = failing_at("assertion", "if (kind == 1)", cases[i].code);
        g_autoptr(Report) other = failing_at("assertion", "if (kind == 2)", cases[i].code);
        g_autofree char *id = identity_finding(one);
        g_autofree char *other_id = identity_finding(other);
        cr_expect_eq(g_str_equal(id, other_id), cases[i].same_id, "%s", cases[i].code);
    }
}

static bool share_a_fingerprint(const Report *one, const Report *other)
{
    g_auto(GStrv) prints = identity_fingerprints(one);
    g_auto(GStrv) other_prints = identity_fingerprints(other);
    for (char **print = prints; *print; print++) {
        if (g_strv_contains((const char *const *)other_prints, *print))
            return true;
    }
    return false;
}

Test(identity, bad_accesses_of_two_kinds_share_a_fingerprint_if_they_are_on_one_line)
{
    g_autoptr(Report) heap = failing_at("heap-write", "", "name[i] = 0;");
    g_autoptr(Report) same_line = failing_at("heap-write", "", "    name[i] = 0;");
    g_autoptr(Report) other_line = failing_at("heap-write", "", "value[i] = 0;");
    memcpy(same_line->kind, "pool", strlen("pool"));
    memcpy(other_line->kind, "pool", strlen("pool"));
    cr_expect(share_a_fingerprint(heap, same_line));
    cr_expect_not(share_a_fingerprint(heap, other_line));
}

/* Users keep ids in baselines and trackers, so a change to how they are made must be deliberate. */
Test(identity, an_id_is_stable)
{
    g_autoptr(Report) report = sample_report("heap-write");
    g_autofree char *id = identity_finding(report);
    cr_expect_str_eq(id, "heap-buffer-overflow-3ac0d12e");
}

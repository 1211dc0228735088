/* The parts of the sandbox that do no I/O. */
#include "sandbox/capture.h"
#include "sandbox/docker/engine.h"
#include "sandbox/docker/frames.h"

#include <criterion/criterion.h>
#include <string.h>

static void collect_payload(FrameStream stream, const char *bytes, size_t size, void *streams)
{
    g_string_append_len(((GString **)streams)[stream], bytes, (gssize)size);
}

Test(parsers, frames_may_be_split_anywhere)
{
    static const char wire[] = "\1\0\0\0\0\0\0\3out"
                               "\1\0\0\0\0\0\0\0"
                               "\2\0\0\0\0\0\0\3err"
                               "\1\0\0\0\0\0\0\3put";
    size_t size = sizeof wire - 1;
    for (size_t piece = 1; piece <= size; piece++) {
        g_autoptr(GString) out = g_string_new(NULL);
        g_autoptr(GString) err = g_string_new(NULL);
        GString *streams[] = {[FRAME_STDOUT] = out, [FRAME_STDERR] = err};
        Frames frames = {0};
        for (size_t at = 0; at < size; at += piece)
            cr_assert(
                frames_feed(&frames, wire + at, MIN(piece, size - at), collect_payload, streams));
        cr_expect_str_eq(out->str, "output");
        cr_expect_str_eq(err->str, "err");
    }
}

Test(parsers, a_frames_length_has_32_bits_and_plain_text_is_no_frame)
{
    Frames frames = {0};
    cr_expect(frames_feed(&frames, "\1\0\0\0\xff\x01\x02\x83", 8, collect_payload, NULL));
    cr_expect_eq(frames.payload_left, 0xff010283);
    cr_expect_not(frames_feed(&(Frames){0}, "plain text", 10, collect_payload, NULL));
}

Test(parsers, the_version_is_one_that_the_daemon_speaks)
{
    static const char *const cases[][3] = {
        {"1.12", "1.41", "1.41"}, {"1.24", "1.50", "1.41"}, {"1.44", "1.52", "1.44"},
        {"1.9", "1.40", "1.40"},  {"", "", "1.41"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) offer = json_object();
        json_set_text(offer, "MinAPIVersion", cases[i][0]);
        json_set_text(offer, "ApiVersion", cases[i][1]);
        g_autofree char *version = engine_choose_version(offer);
        cr_expect_str_eq(version, cases[i][2]);
    }
}

Test(parsers, the_daemons_messages_point_to_a_fault)
{
    static const struct {
        const char *message;
        Fault fault;
    } cases[] = {
        {"dial tcp: lookup registry.test on 192.0.2.1:53: no such host", FAULT_REGISTRY_DNS},
        {"Get \"https://registry.test/v2/\": net/http: TLS handshake timeout", FAULT_REGISTRY_TLS},
        {"dial tcp 192.0.2.1:443: connect: connection refused", FAULT_REGISTRY},
        {"write /var/lib/docker/tmp: no space left on device", FAULT_RESOURCE_EXHAUSTED},
        {"the --mount option requires BuildKit", FAULT_BUILDKIT},
        {"something else", FAULT_SYSTEM},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(engine_classify(cases[i].message, FAULT_SYSTEM), cases[i].fault, "%s",
                     cases[i].message);
}

static void note_length(const char *line, void *lengths)
{
    g_string_append_printf(lengths, "%zu ", strlen(line));
}

Test(parsers, capture_cuts_long_lines_and_the_middle_of_the_text)
{
    g_autoptr(GString) lengths = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Capture capture = {&(SandboxCommand){.on_line = note_length, .context = lengths}, text};
    g_autofree char *long_line = g_strnfill(SANDBOX_MAX_OUTPUT_BYTES, 'x');
    capture_add(&capture, "\0", 1);
    capture_add(&capture, "b\n\n", 3);
    capture_add(&capture, long_line, SANDBOX_MAX_OUTPUT_BYTES);
    capture_add(&capture, "\nend", 4);
    capture_finish(&capture);

    cr_expect_str_eq(lengths->str, "2 0 4096 3 ");
    cr_expect(g_str_has_prefix(text->str, "?b\n\nx") && g_str_has_suffix(text->str, "x\nend"));
    cr_expect_not_null(strstr(text->str, "x\n[72 bytes left out]\nx"));
    cr_expect_leq(text->len, SANDBOX_MAX_OUTPUT_BYTES);
}

/* A container's output, as the Docker daemon frames it. */
#include "support/fuzz.h"

#include "sandbox/docker/frames.h"

/* Each byte follows the number of its stream. */
static void collect(FrameStream stream, const char *bytes, size_t size, void *tagged)
{
    g_assert_true(stream >= FRAME_STDOUT && stream <= FRAME_DAEMON_ERROR && size > 0);
    for (size_t i = 0; i < size; i++)
        g_string_append_c(g_string_append_c(tagged, (char)stream), bytes[i]);
}

/* What reads of `step` bytes deliver, and a last "!" if the bytes were refused. */
static GString *decode(const uint8_t *data, size_t size, size_t step)
{
    GString *tagged = g_string_new(NULL);
    Frames frames = {0};
    for (size_t at = 0; at < size; at += step) {
        if (!frames_feed(&frames, (const char *)data + at, MIN(step, size - at), collect, tagged))
            return g_string_append_c(tagged, '!');
    }
    return tagged;
}

static void check_as_payload(const uint8_t *data, size_t size)
{
    guint32 header[] = {GUINT32_TO_LE(FRAME_STDERR), g_htonl((guint32)size)};
    g_autoptr(GString) framed = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int copy = 0; copy < 2; copy++) {
        g_string_append_len(framed, (const char *)header, sizeof header);
        g_string_append_len(framed, (const char *)data, (gssize)size);
        collect(FRAME_STDERR, (const char *)data, size, expected);
    }
    g_autoptr(GString) decoded = decode((const uint8_t *)framed->str, framed->len, size);
    g_assert_true(g_string_equal(decoded, expected));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(GString) at_once = decode(data, size, size);
    g_autoptr(GString) by_bytes = decode(data, size, 1);
    g_autoptr(GString) in_pieces = decode(data, size, 2 + data[size - 1]);
    g_assert_true(g_string_equal(at_once, by_bytes) && g_string_equal(at_once, in_pieces));
    check_as_payload(data, size);
    return 0;
}

#include "sandbox/docker/frames.h"

static bool read_header(Frames *frames)
{
    const guint8 *header = frames->header;
    frames->header_length = 0;
    frames->payload_left = (size_t)header[4] << 24 | header[5] << 16 | header[6] << 8 | header[7];
    return header[0] >= FRAME_STDOUT && header[0] <= FRAME_DAEMON_ERROR &&
           (header[1] | header[2] | header[3]) == 0;
}

bool frames_feed(Frames *frames, const char *bytes, size_t size, FrameSink *sink, void *context)
{
    for (const char *end = bytes + size; bytes < end;) {
        if (frames->payload_left > 0) {
            size_t count = MIN(frames->payload_left, (size_t)(end - bytes));
            sink(frames->header[0], bytes, count, context);
            frames->payload_left -= count;
            bytes += count;
            continue;
        }
        frames->header[frames->header_length++] = (guint8)*bytes++;
        if (frames->header_length == FRAME_HEADER_BYTES && !read_header(frames))
            return false;
    }
    return true;
}

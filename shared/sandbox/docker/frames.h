/*
 * The framing of a container's output: a stream number, three zeros, a big-endian 32-bit length,
 * and that many bytes. Frames align with neither reads nor lines.
 */
#pragma once

#include "base/fault.h"

#define FRAME_HEADER_BYTES 8

typedef enum {
    FRAME_STDOUT = 1,
    FRAME_STDERR,
    FRAME_DAEMON_ERROR,
} FrameStream;

typedef void FrameSink(FrameStream stream, const char *bytes, size_t size, void *context);

/* It starts zeroed, and holds no payload however long a frame is. */
typedef struct {
    guint8 header[FRAME_HEADER_BYTES];
    size_t header_length;
    size_t payload_left;
} Frames;

/* Passes on the payload among the next bytes. False if they are not frames. */
MUST_CHECK bool frames_feed(Frames *frames, const char *bytes, size_t size, FrameSink *sink,
                            void *context);

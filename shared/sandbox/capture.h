/* A command's output in constant memory: each line as it comes, and the start and end of it all. */
#pragma once

#include "sandbox/sandbox.h"

typedef struct {
    const SandboxCommand *command;
    GString *text;
    guint64 omitted_bytes; /* from the middle of `text` */
    size_t line_length;
    char line[SANDBOX_MAX_LINE_BYTES + 1];
} Capture;

/* Start with (Capture){command, text}. The text stays the caller's. */
void capture_add(Capture *capture, const char *bytes, size_t size);

/* Reports a last line that has no newline, and cuts the text to SANDBOX_MAX_OUTPUT_BYTES. */
void capture_finish(Capture *capture);

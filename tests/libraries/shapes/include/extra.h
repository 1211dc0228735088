/* Needs shapes.h and stdio.h before it, and sorts ahead of them. */
#pragma once

int from_extra_header(const char *text, Mode mode);
int from_stream(FILE *stream);

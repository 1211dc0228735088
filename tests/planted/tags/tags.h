#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Tags Tags;

/* NULL if the text is not a list of tags. */
Tags *tags_parse(const char *text);
/* The caller must free the text, which tags_parse reads. */
char *tags_print(const Tags *tags);
void tags_free(Tags *tags);

/* Run-length coding. `size` is the room, and then how much is used. Both return 0 or -1. */
int tags_pack(const uint8_t *data, size_t length, uint8_t *out, size_t *size);
int tags_unpack(const uint8_t *data, size_t length, uint8_t *out, size_t *size);

typedef struct Prose Prose;

/* Each line is a paragraph, unless it is HTML already. */
Prose *prose_parse(const char *text);
/* The caller must free the HTML. */
char *prose_render(const Prose *prose);
void prose_free(Prose *prose);

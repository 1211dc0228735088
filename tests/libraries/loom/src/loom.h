/* Each part has one shape of value that its types alone do not give away. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>
#include <wchar.h>

/* Bits, and two enums that only look like them. */
typedef enum {
    WEAVE_TWILL = 1,
    WEAVE_SATIN = 2,
    WEAVE_PILE = 8,
    WEAVE_LENO = 16
} Weave;
typedef enum {
    PLY_ONE = 1,
    PLY_TWO = 2,
    PLY_FOUR = 4
} Ply;
typedef enum {
    SIDE_TOP,
    SIDE_LEFT,
    SIDE_BOTTOM,
    SIDE_RIGHT,
    SIDE_BACK
} Side;
int loom_weave(const char *yarn, Weave weave, Ply ply, Side side);

/* Terminated strings, and bytes that are none. */
size_t loom_count(const uint8_t *yarn);
int loom_unwind(const uint8_t *yarn);
int loom_label(const wchar_t *label);
int loom_read_file(const uint8_t *where);
int loom_shade(const uint8_t *pixels, int width, int height);

/* Room whose size another function gives. */
size_t loom_doubled_length(size_t size);
int loom_spun_length(const char *yarn, size_t size, size_t *result);
void loom_double(const char *yarn, size_t size, char *twice);
/* The room must be as large as loom_spun_length says. */
void loom_spin(const char *yarn, size_t size, char *thread);
char *loom_double_anew(const char *yarn, size_t size);

/* Arrays of structs. */
typedef struct {
    int x, y;
} Knot;
int loom_tie(const Knot *knots, size_t count);
int loom_find(const char *yarn, size_t nknots, Knot knots[]);
size_t loom_spell(const unsigned short *codes, size_t count, char *letters);
int loom_join(const struct iovec *strands, size_t strands_count);
int loom_join_all(const struct iovec *strands, size_t total_length);

/* A struct that an open call fills, and that works through its own table of functions. */
typedef struct Spool Spool;
struct Spool {
    int (*draw)(Spool *spool, void *data, size_t size);
    void (*shut)(Spool *spool);
    void *file;
};
int spool_open(Spool *spool, const char *path);
int spool_take(Spool *spool, void *data, size_t size);
void spool_close(Spool *spool);

/* Handles: two kinds as plain pointers, and two under one alias. */
void *warp_new(void);
int warp_feed(void *warp, const char *yarn);
void warp_free(void *warp);
int weft_new(void **weft);
int weft_feed(void *weft, const char *yarn);
void weft_free(void *weft);
typedef void *Part;
Part reed_new(void);
Part heddle_new(void);
int reed_beat(Part reed);
int heddle_lift(Part heddle);
void part_free(Part part);

/* A shuttle goes on using what its pattern holds. */
typedef struct Pattern Pattern;
typedef struct Shuttle Shuttle;
Pattern *pattern_new(void);
void pattern_free(Pattern *pattern);
Shuttle *shuttle_new(const Pattern *pattern, Weave weave, int max_picks);
int shuttle_throw(Shuttle *shuttle, const char *yarn);
void shuttle_free(Shuttle *shuttle);

/* The first two free something, but not their argument. */
typedef struct Chain Chain;
void chain_drop_last(Chain *chain);
void chain_strip(Chain *chain);
Chain *chain_parse(const char *links);
void chain_unravel(Chain *chain);

/* The first may tidy up in a corner. The others do nothing else. */
int loom_overhaul(Shuttle *shuttle, int step);
int loom_discard(Shuttle *shuttle, const char *name);
int loom_delegate(Shuttle *shuttle, const char *program);

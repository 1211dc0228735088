/* One function for each way of using a parameter. Each aborts if its argument is unsound. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Mill Mill;
typedef struct Hopper Hopper;

typedef enum {
    GRAIN_RYE = 3,
    GRAIN_OAT = 40,
    GRAIN_SPELT = 500,
} Grain;

#define MILL_FLAG_DRY 0x10
#define MILL_FLAG_FINE 0x400

typedef struct {
    Grain grain;
    int passes;
} MillOptions;

typedef size_t MillRead(void *context, unsigned char *buffer, size_t size);
typedef int MillVisit(void *context, const char *data, size_t size);

Mill *mill_parse(const uint8_t *data, size_t size);
int mill_open(Mill **mill, const char *text);
void mill_free(Mill *mill);

int mill_add_counted(Mill *mill, size_t size, const void *data);
int mill_add_range(Mill *mill, const char *begin, const char *end);
int mill_load_path(Mill *mill, const char *path);
int mill_load_file(Mill *mill, FILE *file);
int mill_load_descriptor(Mill *mill, int fd);
int mill_load_callback(Mill *mill, MillRead *read, void *context);
int mill_load_with(Mill *mill, const char *text, const MillOptions *options);

size_t mill_dump(const Mill *mill, char *out, size_t capacity);
size_t mill_count(const Mill *mill);
int mill_at(const Mill *mill, size_t index);
int mill_reserve(Mill *mill, size_t size);
void mill_set_grain(Mill *mill, Grain grain);
void mill_set_flags(Mill *mill, unsigned flags);
int mill_visit(const Mill *mill, MillVisit *visit, void *context);
int mill_note(Mill *mill, const char *format, ...);

/* A stream that is pushed to. */
Hopper *hopper_new(void);
int hopper_feed(Hopper *hopper, const char *data, size_t size);
int hopper_finish(Hopper *hopper);
void hopper_free(Hopper *hopper);

/* A stream that is pulled from. */
typedef struct {
    const unsigned char *at;
    size_t left;
    char *scratch;
} Sieve;

typedef struct {
    int kind;
} Speck;

int sieve_init(Sieve *sieve);
void sieve_set_input(Sieve *sieve, const unsigned char *data, size_t size);
int sieve_next(Sieve *sieve, Speck *speck);
void sieve_cleanup(Sieve *sieve);

/* A stream that is driven through its fields, and that two init calls share. */
typedef struct {
    const unsigned char *next_in;
    size_t avail_in;
    unsigned char *next_out;
    size_t avail_out;
    struct ChuteState *state;
} Chute;

int widen_init(Chute *chute);
int widen_run(Chute *chute);
void widen_end(Chute *chute);
int narrow_init(Chute *chute);
int narrow_run(Chute *chute);
void narrow_end(Chute *chute);

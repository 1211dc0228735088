/* A library with no bug, whose every function is a trap for a careless harness. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Depot Depot;
typedef struct Crate Crate;
typedef struct Seal Seal;

Depot *depot_parse(const char *data, size_t size);
void depot_free(Depot *depot);
Crate *crate_new(const char *label);
size_t crate_weight(const Crate *crate);
void crate_free(Crate *crate);

void depot_store(Depot *depot, Crate *crate);
int depot_offer(Depot *depot, Crate *crate);
int depot_consume(Depot *depot, Crate *crate);
Crate *depot_top(Depot *depot);
const char *depot_title(const Depot *depot);

Seal *seal_new(void);
Seal *seal_ref(Seal *seal);
void seal_unref(Seal *seal);
void depot_set_seal(Depot *depot, Seal *seal);

void depot_prepare(Depot *depot);
int depot_ship(Depot *depot);

typedef struct {
    int version;
    unsigned char *counts;
} Scale;

#define SCALE_VERSION 7
#define scale_init(scale) scale_init_checked((scale), SCALE_VERSION, sizeof(Scale))
int scale_init_checked(Scale *scale, int version, size_t struct_size);
int scale_update(Scale *scale, const uint8_t *data, size_t size);
void scale_cleanup(Scale *scale);

typedef struct __attribute__((packed)) {
    uint8_t kind;
    uint32_t weight;
    uint16_t shelf;
} Docket;

int depot_file_docket(Depot *depot, const Docket *docket);

void depot_give_up(Depot *depot, const char *reason);
int depot_purge(Depot *depot, const char *name);
int depot_await(Depot *depot);

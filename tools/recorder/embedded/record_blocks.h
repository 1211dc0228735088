/*
 * The memory of a recorded program: heap blocks and globals in a treap, and each thread's local
 * variables on a stack. A serial number tells a block from an earlier one at the same address.
 */
#pragma once

#include "record_format.h"

#include <stdbool.h>
#include <stddef.h>

#define MAX_BLOCKS (1 << 20)
#define MAX_LOCALS 256
#define SAME_STACK_BYTES (16U << 10) /* further up may lie the stack of a finished coroutine */

typedef struct Block {
    uintptr_t start;
    size_t size;
    uint32_t serial;
    uint32_t function; /* as in Global */
    bool is_library;
    bool is_mapped; /* for certain, unlike the data of a library that may have been unloaded */
    bool is_logged; /* so its end is worth an event */
    struct Block *below, *above;
} Block;

static Block block_pool[MAX_BLOCKS], *block_tree, *spare_blocks;
static size_t blocks_used;
static _Atomic uint32_t last_serial;

static _Thread_local struct {
    uintptr_t frame, start;
    uint32_t size, serial;
} locals[MAX_LOCALS];
static _Thread_local int local_count;

static bool outranks(const Block *one, const Block *other)
{
    return hash_mix(0, one->start) > hash_mix(0, other->start);
}

/* Takes the block that starts there out of the tree. It stays valid until the next is added. */
static const Block *block_remove(uintptr_t start)
{
    Block **link = &block_tree;
    while (*link && (*link)->start != start)
        link = start < (*link)->start ? &(*link)->below : &(*link)->above;
    Block *block = *link;
    if (!block)
        return NULL;
    Block *below = block->below, *above = block->above;
    while (below && above) {
        if (outranks(below, above)) {
            *link = below;
            link = &below->above;
            below = *link;
        } else {
            *link = above;
            link = &above->below;
            above = *link;
        }
    }
    *link = below ? below : above;
    block->below = spare_blocks;
    spare_blocks = block;
    return block;
}

static void block_add(Block added)
{
    uintptr_t start = added.start;
    block_remove(start);
    if (!spare_blocks && blocks_used == MAX_BLOCKS)
        return;
    Block *block = spare_blocks ? spare_blocks : &block_pool[blocks_used++];
    spare_blocks = block->below;
    *block = added;
    block->serial = ++last_serial;

    Block **link = &block_tree;
    while (*link && outranks(*link, block))
        link = start < (*link)->start ? &(*link)->below : &(*link)->above;
    Block *rest = *link, **below = &block->below, **above = &block->above;
    *link = block;
    while (rest) {
        if (rest->start < start) {
            *below = rest;
            below = &rest->above;
            rest = *below;
        } else {
            *above = rest;
            above = &rest->below;
            rest = *above;
        }
    }
    *below = *above = NULL;
}

/* A function's first variable ends those of every call that has returned. */
static void local_add(uintptr_t frame, uintptr_t start, uint32_t size, bool is_first)
{
    while (local_count && locals[local_count - 1].frame < frame + is_first)
        local_count--;
    if (local_count == MAX_LOCALS)
        return;
    locals[local_count].frame = frame;
    locals[local_count].start = start;
    locals[local_count].size = size;
    locals[local_count++].serial = ++last_serial;
}

/* The block that holds the address, or NULL. It stays valid until the next search. */
static Block *block_find(uintptr_t address)
{
    static Block local;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    for (int i = local_count; i-- && address > frame;) {
        if (address - locals[i].start < locals[i].size) {
            local = (Block){.start = locals[i].start,
                            .size = locals[i].size,
                            .serial = locals[i].serial,
                            .is_mapped = address - frame < SAME_STACK_BYTES};
            return &local;
        }
    }
    Block *nearest = NULL;
    for (Block *at = block_tree; at; at = address < at->start ? at->below : at->above)
        nearest = at->start <= address ? at : nearest;
    bool is_inside =
        nearest && (address == nearest->start || address - nearest->start < nearest->size);
    return is_inside ? nearest : NULL;
}

#include "checks.h"
#include "courier.h"

struct Pump {
    size_t (*read)(void *user, char *buffer, size_t size);
    void *user;
    const unsigned char *name;
    char *page;
};

Pump *pump_new(void)
{
    return calloc(1, sizeof(Pump));
}

void pump_begin(Pump *pump, size_t (*read)(void *user, char *buffer, size_t size), void *user,
                const unsigned char *name, size_t page_size)
{
    pump->read = read;
    pump->user = user;
    pump->name = name;
    pump->page = malloc(page_size % 64 + 1);
}

int pump_turn(Pump *pump)
{
    char message[32];
    if (pump->read(pump->user, pump->page, 1) != 1)
        return -snprintf(message, sizeof message, "%s: no more", pump->name) - 1;
    if (*pump->page >= '0' && *pump->page <= '9')
        REACHED(stream_is_open);
    return 0;
}

void pump_end(Pump *pump)
{
    free(pump->page);
    pump->page = NULL;
}

void pump_free(Pump *pump)
{
    free(pump);
}

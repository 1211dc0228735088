#include "roster.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    char *teams;
} person;

struct roster {
    person *people;
    size_t count, room;
};

struct hooks {
    void *(*allocate)(size_t size);
    void (*release)(void *block);
} roster_hooks = {malloc, free};

static char *copy_of(const char *text, size_t size)
{
    char *copy = roster_hooks.allocate(size + 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

static int grow(roster *list)
{
    size_t room = list->room ? 2 * list->room : 2;
    person *people = realloc(list->people, room * sizeof *people);
    if (!people) {
#ifdef BUG_freed_on_failure
        if (list->count) {
            for (; list->count; list->count--) {
                roster_hooks.release(list->people[list->count - 1].name);
                roster_hooks.release(list->people[list->count - 1].teams);
            }
            free(list->people);
        }
#endif
        return -1;
    }
    list->people = people;
    list->room = room;
    return 0;
}

static int add_person(roster *list, const char *line, const char *colon, const char *end)
{
    if (list->count == list->room && grow(list) != 0)
        return -1;
    char *name = copy_of(line, (size_t)(colon - line));
    if (!name)
        return -1;
    char *teams = copy_of(colon + 1, (size_t)(end - colon - 1));
    if (!teams) {
#ifndef BUG_name_is_lost
        roster_hooks.release(name);
#endif
        return -1;
    }
    list->people[list->count++] = (person){name, teams};
    return 0;
}

roster *roster_parse(const char *text, size_t size)
{
    roster *list = calloc(1, sizeof *list);
    for (const char *line = text, *end; list && line < text + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + size - line));
        end = end ? end : text + size;
        const char *colon = memchr(line, ':', (size_t)(end - line));
        if (!colon || add_person(list, line, colon, end) != 0) {
            roster_free(list);
            return NULL;
        }
    }
    return list;
}

char *roster_names(const roster *list)
{
    size_t size = 1;
    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->people[i].name) + 1;
    char *names = malloc(size);
#ifndef BUG_untested_result
    if (!names)
        return NULL;
#endif
    *names = '\0';
    for (size_t i = 0; i < list->count; i++)
        strcat(strcat(names, i ? "," : ""), list->people[i].name);
    return names;
}

void roster_free(roster *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++) {
        roster_hooks.release(list->people[i].name);
        roster_hooks.release(list->people[i].teams);
    }
    free(list->people);
    free(list);
}

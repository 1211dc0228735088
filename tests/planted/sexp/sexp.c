#include "sexp.h"

#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32

struct Sexp {
    char *atom; /* NULL for a list */
    Sexp *first;
    Sexp *last;
    Sexp *next;
};

void sexp_free(Sexp *tree)
{
    while (tree) {
        Sexp *next = tree->next;
        sexp_free(tree->first);
        free(tree->atom);
        free(tree);
        tree = next;
    }
}

static Sexp *new_atom(const char *text, size_t length)
{
    Sexp *node = calloc(1, sizeof *node);
    node->atom = calloc(1, length + 1);
    memcpy(node->atom, text, length);
    return node;
}

static void link_item(Sexp *list, Sexp *item)
{
    if (list->last)
        list->last->next = item;
    else
        list->first = item;
    list->last = item;
}

static Sexp *read_quoted(const char **at)
{
    size_t length = strcspn(*at + 1, "\"");
    char *text = calloc(1, length + 1);
    memcpy(text, *at + 1, length);
    if ((*at)[1 + length] != '"') {
#ifndef BUG_open_quote
        free(text);
#endif
        return NULL;
    }
    *at += length + 2;
    Sexp *node = calloc(1, sizeof *node);
    node->atom = text;
    return node;
}

static Sexp *read_item(const char **at, int depth)
{
    if (**at == '"')
        return read_quoted(at);
    if (**at != '(') {
        size_t length = strcspn(*at, " ()");
        *at += length;
        return length ? new_atom(*at - length, length) : NULL;
    }
    Sexp *list = calloc(1, sizeof *list);
    for (++*at; *(*at += strspn(*at, " ")) != ')';) {
        Sexp *item = depth < MAX_DEPTH ? read_item(at, depth + 1) : NULL;
        if (!item) {
            sexp_free(list);
            return NULL;
        }
        link_item(list, item);
    }
    ++*at;
    return list;
}

Sexp *sexp_parse(const char *text)
{
    return read_item(&text, 0);
}

size_t sexp_count(const Sexp *tree)
{
    size_t count = 0;
    for (const Sexp *item = tree->first; item; item = item->next)
        count++;
    return count;
}

const char *sexp_head(const Sexp *tree)
{
    if (tree->atom)
        return NULL;
#ifndef BUG_empty_list
    if (!tree->first)
        return NULL;
#endif
    return tree->first->atom;
}

int sexp_drop_last(Sexp *tree)
{
    if (!tree->first)
        return -1;
    Sexp *before = NULL;
    Sexp **link = &tree->first;
    while ((*link)->next) {
        before = *link;
        link = &before->next;
    }
    sexp_free(*link);
    *link = NULL;
#ifdef BUG_stale_last
    if (!before)
        tree->last = NULL;
#else
    tree->last = before;
#endif
    return 0;
}

int sexp_append(Sexp *tree, const char *atom)
{
    if (tree->atom)
        return -1;
    link_item(tree, new_atom(atom, strlen(atom)));
    return 0;
}

/*
 * Reads the dictionary that libFuzzer is given. Besides its words, that may have a tree of keys, in
 * lines that libFuzzer takes for comments. The first has the keys at the top:
 *
 *     #> : shapes version
 *     #> shapes: name points
 */
#include "mutator.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DICTIONARY_FLAG "-dict="
#define BRANCH_MARK "#> "

typedef struct {
    Span parent;
    const Span *keys;
    size_t count;
} Branch;

static struct {
    char text[1 << 18];
    Span words[1 << 10], keys[1 << 13];
    Branch branches[1 << 10];
    size_t word_count, key_count, branch_count;
} dictionary;

static void read_branch(const char *line)
{
    size_t length = strcspn(line, ":");
    Branch branch = {{(const uint8_t *)line, length}, dictionary.keys + dictionary.key_count, 0};
    for (line += length; *(line += strspn(line, ": \r")); line += length) {
        length = strcspn(line, " \r");
        if (dictionary.key_count == COUNT(dictionary.keys))
            break;
        dictionary.keys[dictionary.key_count++] = (Span){(const uint8_t *)line, length};
        branch.count++;
    }
    if (branch.count && dictionary.branch_count < COUNT(dictionary.branches))
        dictionary.branches[dictionary.branch_count++] = branch;
}

static void read_word(const uint8_t *start)
{
    size_t length = 0;
    while (sherpa_is_letter(start[length]) || start[length] == '-')
        length++;
    if (length && start[length] == '"' && dictionary.word_count < COUNT(dictionary.words))
        dictionary.words[dictionary.word_count++] = (Span){start, length};
}

/* The C library gives constructors the program's arguments. */
__attribute__((constructor)) static void read_dictionary(int argc, char **argv)
{
    const char *path = NULL;
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], DICTIONARY_FLAG, strlen(DICTIONARY_FLAG)) == 0)
            path = argv[i] + strlen(DICTIONARY_FLAG);
    }
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    ssize_t size = read(file, dictionary.text, sizeof dictionary.text - 1);
    close(file);
    for (char *rest = dictionary.text, *line; size > 0 && (line = strsep(&rest, "\n"));) {
        if (strncmp(line, BRANCH_MARK, strlen(BRANCH_MARK)) == 0)
            read_branch(line + strlen(BRANCH_MARK));
        else if (*line == '"')
            read_word((const uint8_t *)line + 1);
    }
}

bool sherpa_keys_nest(void)
{
    return dictionary.branch_count > 0;
}

Span sherpa_keys_within(Span parent)
{
    for (size_t i = 0; i < dictionary.branch_count; i++) {
        const Branch *branch = &dictionary.branches[i];
        size_t same = 0;
        while (same < parent.size && parent.size == branch->parent.size &&
               parent.data[same] == branch->parent.data[same])
            same++;
        if (same == branch->parent.size && same == parent.size)
            return branch->keys[sherpa_random(branch->count)];
    }
    return (Span){0};
}

Span sherpa_keys_any(void)
{
    return dictionary.word_count ? dictionary.words[sherpa_random(dictionary.word_count)]
                                 : (Span){0};
}

#pragma once

static inline int is_option(const char *word)
{
    return word[0] == '-';
}

#include "../src/loom.h"
#include "options.h"

int main(int count, char **words)
{
    return count > 1 && !is_option(words[1]) ? (int)loom_count((const uint8_t *)words[1]) : 0;
}

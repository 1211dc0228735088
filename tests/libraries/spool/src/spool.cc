#include "spool.h"

#include <cassert>
#include <cstdio>
#include <cstdlib>

namespace spool {

bool Tape::Load(Stream &stream)
{
    char head[2];
    size_ = 0;
    if (stream.Read(head, sizeof head) != sizeof head)
        return false;
    // The planted fault: a label that starts so may be longer than its room.
    for (size_t i = 0; head[0] == 't' && stream.Read(head + 1, 1) == 1; i++)
        label_[i] = head[1];
    label_[0] = head[0];
    size_ = 1;
    stream.Close();
    return true;
}

int Tape::First() const
{
    assert(IsLoaded());
    static bool said;
    if (!said)
        said = fputs("reached loaded_tape\n", stderr);
    return label_[0];
}

bool Copy(Window *window, Sink *sink)
{
    int pieces = 0;
    for (size_t left; (left = window->Left()) > 0; pieces++) {
        size_t size = 0;
        const char *bytes = window->Look(&size);
        sink->Put(bytes, size);
        window->Pass(size);
        if (size == 0 || window->Left() != left - size)
            abort();
    }
    static bool said;
    if (pieces > 1 && !said)
        said = fputs("reached several_pieces\n", stderr);
    return pieces > 0;
}

} // namespace spool

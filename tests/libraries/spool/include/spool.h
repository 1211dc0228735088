// Abstract classes that a caller must implement.
#pragma once

#include <cstddef>

namespace spool
{

class Closable
{
  public:
    virtual ~Closable() = default;
    virtual void Close() = 0;
};

// Copies its bytes out.
class Stream : public Closable
{
  public:
    virtual size_t Read(void *buffer, size_t size) = 0;
};

// Lends its bytes.
class Window
{
  public:
    virtual ~Window() = default;
    virtual size_t Left() const = 0;
    virtual const char *Look(size_t *size) = 0;
    virtual void Pass(size_t size) = 0;
};

class Sink
{
  public:
    virtual ~Sink() = default;
    virtual void Put(const char *bytes, size_t size) = 0;
};

class Tape
{
  public:
    bool Load(Stream &stream);
    bool IsLoaded() const
    {
        return size_ > 0;
    }
    int First() const;

  private:
    char label_[8] = {};
    size_t size_ = 0;
};

bool Copy(Window *window, Sink *sink);

} // namespace spool

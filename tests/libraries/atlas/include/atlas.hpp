// What C++ adds to the objects that a harness drives.
#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <vector>

namespace atlas
{

template <typename Number> class BasicRoute
{
  public:
    void extend(const std::string &stops)
    {
        length_ += stops.empty() ? 0 : 1;
    }

    Number length() const
    {
        return length_;
    }

  private:
    Number length_ = 0;
};

using Route = BasicRoute<unsigned>;

class Map
{
  public:
    Map();
    explicit Map(const std::string &text);
    void load(std::istream &stream);
    void add(const std::string &place);
    void add(int height);
    void add_all(const std::vector<unsigned char> &heights);
    std::vector<std::string> places() const;
    const std::string &place(std::size_t index) const;
    bool follows(const Route &route) const;

    // A call with one argument is ambiguous, and so does not compile.
    void mark(const std::string &place);
    void mark(const std::string &place, bool is_bold = false);

    // A call does not link, since nothing defines fold().
    void pack(const std::string &cover)
    {
        fold(cover);
    }

  private:
    void fold(const std::string &cover);

    std::vector<std::string> places_;
};

} // namespace atlas

#include "atlas.hpp"

#include "compass.h"

#include <cstdio>
#include <stdexcept>

#define REACHED_IF(condition, name)                     \
    do {                                                \
        static int said;                                \
        if ((condition) && !said++)                     \
            std::fprintf(stderr, "reached %s\n", name); \
    } while (0)

int compass_read(const char *data, size_t size)
{
    REACHED_IF(size > 0, "header_like_c");
    return size && data[size - 1] == 'N';
}

namespace atlas
{

Map::Map() = default;

Map::Map(const std::string &text)
{
    REACHED_IF(!text.empty(), "constructor");
    if (text.size() % 4 == 3)
        throw std::invalid_argument("no map has such a length");
    places_.push_back(text);
}

void Map::load(std::istream &stream)
{
    std::string line;
    std::getline(stream, line);
    REACHED_IF(!line.empty(), "stream");
    places_.push_back(line);
}

void Map::add(const std::string &place)
{
    REACHED_IF(!place.empty(), "overload_of_string");
    places_.push_back(place);
}

void Map::add(int height)
{
    REACHED_IF(height != 0, "overload_of_number");
    places_.push_back(height < 0 ? "low" : "high");
}

void Map::add_all(const std::vector<unsigned char> &heights)
{
    REACHED_IF(!heights.empty(), "container");
    places_.push_back(heights.empty() ? "flat" : "hilly");
}

std::vector<std::string> Map::places() const
{
    REACHED_IF(!places_.empty(), "returned_container");
    return places_;
}

const std::string &Map::place(std::size_t index) const
{
    REACHED_IF(index >= places_.size(), "exception");
    if (index >= places_.size())
        throw std::out_of_range("no such place");
    return places_[index];
}

void Map::mark(const std::string &place)
{
    places_.push_back(place);
}

void Map::mark(const std::string &place, bool is_bold)
{
    places_.push_back(is_bold ? "*" + place : place);
}

bool Map::follows(const Route &route) const
{
    REACHED_IF(route.length() > 0, "template_alias");
    return route.length() == places_.size();
}

} // namespace atlas

// A ribbon of stripes, each a letter for its colour and perhaps a digit for its width: "r2gb3".
#pragma once

#include <string>

namespace ribbon {

struct Stripe;

class Ribbon {
public:
    Ribbon() = default;
    Ribbon(const Ribbon &) = delete;
    Ribbon &operator=(const Ribbon &) = delete;
    ~Ribbon();

    // Adds the stripes of a text. False if it is malformed, or if memory runs out.
    bool read(const std::string &text);

    // How many stripes are wider than 1.
    int wide() const;

private:
    bool add(char colour, char width);

    Stripe *first_ = nullptr;
};

} // namespace ribbon

#include "ribbon.hpp"

#include <new>

namespace ribbon {

struct Stripe {
    Stripe *next;
    char *name;
    int width;
};

Ribbon::~Ribbon()
{
    while (Stripe *stripe = first_) {
        first_ = stripe->next;
        delete[] stripe->name;
        delete stripe;
    }
}

bool Ribbon::add(char colour, char width)
{
    Stripe *stripe = new (std::nothrow) Stripe;
    if (!stripe)
        return false;
    stripe->next = first_;
    try {
        stripe->name = new char[2]{colour};
    } catch (const std::bad_alloc &) {
#ifndef BUG_lost_stripe
        delete stripe;
#endif
        return false;
    }
#ifndef BUG_no_width
    stripe->width = 1;
#endif
    if (width)
        stripe->width = width - '0';
    first_ = stripe;
    return true;
}

bool Ribbon::read(const std::string &text)
{
    for (size_t i = 0; i < text.size(); i++) {
        char colour = text[i];
        char width = text[i + 1] >= '1' && text[i + 1] <= '9' ? text[++i] : '\0';
        if (colour < 'a' || colour > 'z' || !add(colour, width))
            return false;
    }
    return true;
}

int Ribbon::wide() const
{
    int count = 0;
    for (const Stripe *stripe = first_; stripe; stripe = stripe->next) {
        if (stripe->width > 1)
            count++;
    }
    return count;
}

} // namespace ribbon

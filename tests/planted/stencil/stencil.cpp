#include "stencil.hpp"

#include <stdexcept>

namespace stencil {

constexpr std::size_t max_output = 65536;
constexpr int max_expansions = 200;

static std::size_t pad(const std::string &text, std::size_t at, std::string &out)
{
    std::size_t width = 0;
    for (int digits = 0; digits < 12 && text[at] >= '0' && text[at] <= '9'; digits++)
        width = width * 10 + static_cast<std::size_t>(text[at++] - '0');
#ifndef BUG_wide_padding
    if (width > max_output)
        throw std::length_error("the padding is too wide");
#endif
    out.reserve(out.size() + width);
    if (out.size() + width > max_output)
        throw std::length_error("the result is too long");
    out.append(width, ' ');
    return at;
}

void Engine::define(char name, const std::string &value)
{
    values_[name] = value;
}

void Engine::set_nested(bool nested)
{
    nested_ = nested;
}

void Engine::expand(const std::string &text, int depth, std::string &out)
{
    for (std::size_t at = 0; at < text.size(); at++) {
        if (out.size() > max_output)
            throw std::length_error("the result is too long");
        std::size_t end = text.find(';', at);
        if (text[at] == '=' && depth == 0 && end != text.npos && end > at + 1) {
            define(text[at + 1], text.substr(at + 2, end - at - 2));
            at = end;
        } else if (text[at] == '#') {
            at = pad(text, at + 1, out);
        } else if (text[at] != '$' || !values_.count(text[at + 1])) {
            out += text[at];
        } else if (!nested_) {
            out += values_[text[++at]];
        } else {
#ifndef BUG_own_value
            if (++expansions_ > max_expansions)
                throw std::length_error("the variables nest too deeply");
#endif
            expand(values_[text[++at]], depth + 1, out);
        }
    }
}

std::string Engine::render(const std::string &text)
{
    std::string out;
    expansions_ = 0;
    expand(text, 0, out);
    return out;
}

} // namespace stencil

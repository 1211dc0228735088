#include "markup/markup.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>

#define REACHED(name)   \
    static int reached; \
    if (!reached++)     \
    std::fputs("reached " name "\n", stderr)

namespace markup
{
inline namespace v1
{

Element *Element::from_text(const char *text)
{
    REACHED("from_text");
    return new Element{text};
}

Document::Document(const std::string &text) : text_(text)
{
    REACHED("Document");
}

bool Document::parse(const char *text, std::size_t length)
{
    REACHED("parse");
    for (std::size_t i = 0; i < length; i++) {
        if (text[i] != '<' && text[i] != '>')
            text_ += text[i];
    }
    return !text_.empty();
}

bool Document::contains(const std::string &name) const
{
    REACHED("contains");
    return text_.find(name) != std::string::npos;
}

std::string Document::serialize() const
{
    REACHED("serialize");
    return text_;
}

bool Document::hidden(const char *)
{
    std::abort();
}

Settings::Settings(int)
{
}

int count(const std::string &text, Dialect dialect)
{
    REACHED("count_string");
    return dialect == Dialect::Strict && text == "<html>";
}

int count(const char *text)
{
    REACHED("count_pointer");
    return std::string(text).empty();
}

int count_view(std::string_view text, const Settings &)
{
    REACHED("count_view");
    return !text.empty() && text.back() == '>';
}

int count_bytes(const std::vector<std::uint8_t> &bytes, std::string &error)
{
    REACHED("count_bytes");
    error = "none";
    return bytes.empty();
}

int must_be_tag(std::string text)
{
    REACHED("must_be_tag");
    if (text.empty() || text[0] != '<')
        throw 1;
    return 0;
}

bool load(const std::string &name)
{
    return std::ifstream(name.c_str()).good();
}

int detail::helper(const std::string &)
{
    std::abort();
}

} // namespace v1
} // namespace markup

#include "scroll.hpp"

#include <cctype>

namespace scroll {

static bool is_escape(const std::string &text, size_t at)
{
    return text[at] == '%' && at + 2 < text.size() && std::isxdigit(text[at + 1] & 0xFF) &&
           std::isxdigit(text[at + 2] & 0xFF);
}

std::string quote(const std::string &bytes)
{
    std::string text;
    for (size_t at = 0; at < bytes.size(); at++) {
        int byte = bytes[at] & 0xFF;
#ifdef BUG_quoted_already
        if (std::isalnum(byte) || is_escape(bytes, at))
#else
        if (std::isalnum(byte))
#endif
            text += bytes[at];
        else
            text += {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
    }
    return text;
}

bool unquote(const std::string &text, std::string *bytes)
{
    bytes->clear();
    for (size_t at = 0; at < text.size(); at++) {
        if (is_escape(text, at)) {
            *bytes += static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16));
            at += 2;
        } else if (std::isalnum(text[at] & 0xFF)) {
            *bytes += text[at];
        } else {
            return false;
        }
    }
    return true;
}

static const char *after_spaces(const char *at)
{
    while (*at == ' ' || *at == '\n')
        at++;
    return at;
}

bool Tree::read(const char *&at, int depth)
{
    while (std::islower(*at & 0xFF))
        word_ += *at++;
    if (!word_.empty())
        return true;
    if (*at != '(' || depth == 32)
        return false;
    for (at = after_spaces(at + 1); *at != ')'; at = after_spaces(at)) {
        branches_.emplace_back();
        if (!branches_.back().read(at, depth + 1))
            return false;
    }
    at++;
    return true;
}

bool Tree::parse(const std::string &text)
{
    *this = Tree();
    const char *at = after_spaces(text.c_str());
    return read(at, 0) && !*after_spaces(at);
}

void Tree::write(std::ostream &out) const
{
    if (!word_.empty()) {
        out << word_;
        return;
    }
    const char *space = "";
    out << '(';
    for (const Tree &branch : branches_) {
#ifdef BUG_empty_branch
        if (branch.word_.empty() && branch.branches_.empty())
            continue;
#endif
        out << space;
        branch.write(out);
        space = " ";
    }
    out << ')';
}

} // namespace scroll

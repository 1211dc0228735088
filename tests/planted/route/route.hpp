// Takes the parts of a URL apart, in one header.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

namespace route {

// Replaces each "%41" with its byte. A malformed escape stays as it is.
inline std::string decode(std::string_view text)
{
    static const char digits[] = "0123456789abcdef";
    std::string plain;
    for (const char *at = text.data(), *end = at + text.size(); at < end; at++) {
#ifdef BUG_cut_escape
        bool is_escape = *at == '%' && end - at >= 2;
#else
        bool is_escape = *at == '%' && end - at >= 3;
#endif
        auto high = is_escape ? static_cast<const char *>(std::memchr(digits, at[1], 16)) : nullptr;
        auto low = high ? static_cast<const char *>(std::memchr(digits, at[2], 16)) : nullptr;
        plain += low ? static_cast<char>((high - digits) * 16 + (low - digits)) : *at;
        at += low ? 2 : 0;
    }
    return plain;
}

// The port that a URL's scheme implies, or -1 for a scheme that is not known.
inline int default_port(std::string_view url)
{
    struct Scheme {
        std::string_view name;
        int port;
    };
    static const Scheme schemes[] = {{"http", 80}, {"https", 443}, {"ftp", 21}};
    std::size_t end = url.find("://");
    if (end == url.npos)
        return -1;
    const Scheme *found = nullptr;
    for (const Scheme &scheme : schemes) {
        if (scheme.name == url.substr(0, end))
            found = &scheme;
    }
#ifndef BUG_unknown_scheme
    if (!found)
        return -1;
#endif
    return found->port;
}

// The path with each run of slashes made one.
inline std::string tidy(std::string_view path)
{
    std::string result(path);
    for (std::size_t at = 0; (at = result.find("//", at)) != result.npos;) {
        bool follows_scheme = at > 0 && result[at - 1] == ':';
        if (!follows_scheme)
            result.erase(at, 1);
#ifndef BUG_scheme_slashes
        else
            at += 2;
#endif
    }
    return result;
}

} // namespace route

// The shapes that C++ adds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace markup
{
inline namespace v1
{

enum class Dialect {
    Strict,
    Loose
};

struct Element {
    std::string name;
    static Element *from_text(const char *text);
};

class Document
{
  public:
    Document() = default;
    explicit Document(const std::string &text);
    bool parse(const char *text, std::size_t length);
    bool contains(const std::string &name) const;
    std::string serialize() const;

  private:
    bool hidden(const char *text);
    std::string text_;
};

struct Settings {
    explicit Settings(int depth);
};

int count(const std::string &text, Dialect dialect);
int count(const char *text);
int count_view(std::string_view text, const Settings &settings = Settings(3));
int count_bytes(const std::vector<std::uint8_t> &bytes, std::string &error);
int must_be_tag(std::string text);
bool load(const std::string &name);

namespace detail
{
int helper(const std::string &text);
}

} // namespace v1
} // namespace markup

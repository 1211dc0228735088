// Fills in templates such as "Dear $n", whose variables are single letters.
#pragma once

#include <map>
#include <string>

namespace stencil {

class Engine {
public:
    // Gives a variable its value.
    void define(char name, const std::string &value);

    // Whether variables within values are filled in too. At first they are not.
    void set_nested(bool nested);

    // Returns the text with its variables filled in. "#12;" stands for twelve spaces, and "=nAda;"
    // defines n. Throws std::length_error if the result would be longer than 64 KiB.
    std::string render(const std::string &text);

private:
    void expand(const std::string &text, int depth, std::string &out);

    std::map<char, std::string> values_;
    bool nested_ = false;
    int expansions_ = 0;
};

} // namespace stencil

#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace scroll {

// Makes any bytes fit for a URL.
std::string quote(const std::string &bytes);
// The reverse. False if the text is not quoted.
bool unquote(const std::string &text, std::string *bytes);

class Tree {
public:
    // False if the text is not one tree.
    bool parse(const std::string &text);
    // In the form that parse reads.
    void write(std::ostream &out) const;

private:
    bool read(const char *&at, int depth);

    std::string word_;
    std::vector<Tree> branches_;
};

} // namespace scroll

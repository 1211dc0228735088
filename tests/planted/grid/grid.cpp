#include "grid.hpp"

#include <climits>
#include <stdexcept>

namespace grid {

void Table::load(const std::string &text)
{
    std::vector<std::vector<std::string>> rows(1, std::vector<std::string>(1));
    bool quoted = false;
    for (char next : text) {
        if (next == '"')
            quoted = !quoted;
        else if (next == ',' && !quoted)
            rows.back().emplace_back();
        else if (next == '\n' && !quoted)
            rows.emplace_back(1);
        else
            rows.back().back() += next;
    }
    if (quoted)
        throw std::runtime_error("a quote is left open");
    rows.shrink_to_fit();
    rows_.swap(rows);
}

std::size_t Table::rows() const
{
    return rows_.size();
}

std::string Table::cell(std::size_t row, std::size_t column) const
{
#ifdef BUG_short_row
    if (row >= rows_.size() || column >= rows_[0].size())
#else
    if (row >= rows_.size() || column >= rows_[row].size())
#endif
        throw std::out_of_range("no such cell");
    return rows_[row][column];
}

int Table::total() const
{
    int sum = 0;
    for (const auto &row : rows_) {
        const std::string &text = row[0];
        if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != text.npos)
            continue;
        int number = std::stoi(text);
#ifndef BUG_large_total
        if (number > INT_MAX - sum)
            return 0;
#endif
        sum += number;
    }
    return sum;
}

void Table::repeat_heading()
{
    if (rows_.empty())
        return;
#ifdef BUG_moved_heading
    const std::vector<std::string> &heading = rows_.front();
#else
    const std::vector<std::string> heading = rows_.front();
#endif
    rows_.emplace_back();
    rows_.back() = heading;
}

} // namespace grid

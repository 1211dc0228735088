// A table of cells, read from comma-separated text.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace grid {

class Table {
public:
    // Replaces the table's rows. Throws std::runtime_error for a quote that is left open.
    void load(const std::string &text);

    // The number of rows.
    std::size_t rows() const;

    // The text of a cell. Throws std::out_of_range if there is no such cell.
    std::string cell(std::size_t row, std::size_t column) const;

    // The sum of the cells of the first column that are numbers, or 0 if it is too large.
    int total() const;

    // Repeats the first row at the end.
    void repeat_heading();

private:
    std::vector<std::vector<std::string>> rows_;
};

} // namespace grid

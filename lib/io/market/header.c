#include "io/market/header.h"

int64_t market_entries_before_column(const Shape *shape, int64_t column) {
    return column * shape->rows - (shape->mirror == 0 ? 0 : column * (column - shape->mirror) / 2);
}

Entry market_array_place(const MarketHeader *header, int64_t ordinal) {
    const Shape *shape = &header->shape;
    if (header->bare)
        return (Entry){ordinal / shape->columns, ordinal % shape->columns, 0.0};
    int64_t column = 0;
    for (int64_t rest = shape->columns; rest > 1; rest -= rest / 2)
        column += market_entries_before_column(shape, column + rest / 2) <= ordinal ? rest / 2 : 0;
    const int64_t top = shape->mirror == 0 ? 0 : column + (shape->mirror < 0);
    return (Entry){top + ordinal - market_entries_before_column(shape, column), column, 0.0};
}

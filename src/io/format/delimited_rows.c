#include "io/format/delimited.h"

#include "data/format.h"

static inline void add_piece(Buffer *out, Text piece) {
    if (piece.length == 1)
        buffer_add_char(out, piece.bytes[0]);
    else if (piece.length)
        buffer_add_text(out, piece);
}

static inline void add_field(Buffer *out, Value value) {
    if (type_is_text(value.type))
        buffer_add_text(out, value_text(value));
    else
        value_format(out, value);
}

size_t delimited_add_rows(Buffer *out, const RowLayout *layout, const Schema *schema,
                          const Batch *batch, size_t first, size_t count) {
    Arena scratch = {0};
    size_t delimiter_count = 0;
    for (size_t row = first; row < first + count; row++) {
        Items fields =
            schema ? (Items){NULL, batch->width} : value_items(batch->columns[0][row], &scratch);
        add_piece(out, layout->start);
        for (size_t i = 0; i < fields.count; i++) {
            if (i)
                add_piece(out, layout->delimiter);
            add_field(out, schema ? batch->columns[i][row] : fields.at[i]);
        }
        add_piece(out, layout->end);
        delimiter_count += fields.count ? fields.count - 1 : 0;
    }
    arena_free(&scratch);
    return delimiter_count;
}

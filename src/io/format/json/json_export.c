#include "io/format/json/json_export.h"

#include "io/format/json/json_extended.h"

#define UTF16_MARK "\xFF\xFE"

void json_export_start(JsonExport *export, const Block *block) {
    export->block = block;
    export->records = json_records(block);
}

bool json_export_next(JsonExport *export, const Picks *wanted, size_t most, Error *err) {
    JsonRecords *records = &export->records;
    export->documents.length = 0;
    for (size_t row = 0; row < most && !records->damage && json_records_next(records); row++) {
        export->starts[row] = records->at;
        const char *problem, *end = json_to_bson(text_between(records->at, records->end), wanted,
                                                 &export->documents, &problem);
        if (end)
            records->at = end;
        else
            records->damage = problem;
    }
    if (records->damage && text_starts_with(export->block->bytes, UTF16_MARK))
        records->damage = "it is UTF-16, as PowerShell's \">\" writes; use mongoexport's --out";
    return !records->damage || json_records_fail(records, export->block, err);
}

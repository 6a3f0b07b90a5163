#include "io/format/avro/avro_storage.h"
#include "io/format/bin/bin_storage.h"
#include "io/storage_class.h"

const StorageClass binary_classes[] = {
    {PIG_BUILTIN, "AvroStorage", avro_loader_new, avro_storer_new, "avro"},
    {PIGGYBANK_AVRO, "AvroStorage", avro_loader_new, avro_storer_new},
    {PIG_BUILTIN, "BinStorage", bin_loader_new, bin_storer_new},
    {0},
};

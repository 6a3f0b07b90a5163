#include "io/format/bin_storage.h"
#include "io/storage_class.h"

const StorageClass binary_classes[] = {
    {PIG_BUILTIN, "BinStorage", bin_loader_new, bin_storer_new},
    {0},
};

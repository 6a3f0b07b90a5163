#include "io/storage_class.h"

const StorageClass csv_classes[] = {{0}};

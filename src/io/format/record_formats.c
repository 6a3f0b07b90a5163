#include "io/storage_class.h"

const StorageClass record_classes[] = {{0}};

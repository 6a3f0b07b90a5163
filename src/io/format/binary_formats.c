#include "io/storage_class.h"

const StorageClass binary_classes[] = {{0}};

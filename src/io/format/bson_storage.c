#include "io/storage_class.h"

const StorageClass bson_classes[] = {{0}};

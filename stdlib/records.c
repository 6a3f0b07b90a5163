#include "stdlib/library.h"

const Family record_family = {"Records of files"};

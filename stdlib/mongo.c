#include "stdlib/library.h"

const Family mongo_family = {"MongoDB"};

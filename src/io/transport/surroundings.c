#include "io/transport/surroundings.h"

Surroundings surroundings = {&(Environment){.temporary_folder = "/tmp"}, &(atomic_bool){false}};

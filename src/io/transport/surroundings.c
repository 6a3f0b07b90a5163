#include "io/transport/surroundings.h"

static const Environment no_settings = {.temporary_folder = "/tmp"};
static atomic_bool never;

Surroundings surroundings = {&no_settings, &never};

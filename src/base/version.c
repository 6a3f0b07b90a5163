#include "base/version.h"

const char mpig_version[] = MPIG_VERSION;

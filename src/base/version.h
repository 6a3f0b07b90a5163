/* version.h: the version of mpig, as the build gives it. */
#pragma once

extern const char mpig_version[];

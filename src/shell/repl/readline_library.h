/* readline_library.h: GNU readline's headers. */
#pragma once

#include <stdio.h>

#define _FUNCTION_DEF /* Or readline declares an obsolete type called Function. */
#include <readline/history.h>
#include <readline/readline.h>

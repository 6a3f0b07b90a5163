/* sprintf.h: SPRINTF, by the rules of java.util.Formatter in an English locale. */
#pragma once

#include "expr/function.h"

Value sprintf_body(Call *call, const Value *args);

/* What "%s" makes of any value. It uses the end of the call's buffer, and gives that back. */
Text printed_text(Call *call, Value value);

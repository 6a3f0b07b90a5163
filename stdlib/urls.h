/* urls.h: the encoding of forms, as java.net.URLEncoder and URLDecoder have it, in UTF-8. */
#pragma once

#include "expr/function.h"

Value url_encode(Call *call, Text text);

/* Null, with a warning, if a "%" starts no escape. */
Value url_decode(Call *call, Text text);

/* printer.h: the storer behind DUMP, which prints rows on standard output as Pig does. */
#pragma once

#include "io/storer.h"

const Storer *printer_new(const Schema *schema, Span span, Arena *arena);

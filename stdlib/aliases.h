/* aliases.h: Java classes that are the same function as a row of the library. */
#pragma once

typedef struct Alias {
    const char *package, *name;
    const char *target; /* The row's short name. */
} Alias;

/* Ended by a zeroed one. */
extern const Alias library_aliases[];

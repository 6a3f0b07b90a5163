/* profile_views.h: a profile as a table, as data and as a page. */
#pragma once

#include "profile/profile.h"
#include "shell/terminal.h"

/* A row for each path, in `arena`. */
Items profile_rows(const Profile *profile, const Schema **schema, Arena *arena);

void profile_add_table(Buffer *out, const Profile *profile, Terminal terminal);

/* HTML that loads nothing and runs nothing. */
void profile_add_page(Buffer *out, const Profile *profile, const char *title, const char *summary,
                      Zone zone);

/* These two are for people. A value is escaped, and cut to fit `room` columns. */
void profile_add_value(Buffer *out, Value value, Kind kind, size_t room);

/* A member's share of its parents, or how many elements or keys they have on average. */
void profile_add_presence(Buffer *out, const PathEntry *entry);

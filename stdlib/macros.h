/* macros.h: files of macros that IMPORT finds when there is no such file. Pig finds them in jars.
 */
#pragma once

/* The text of the one at `path`, or NULL. */
const char *library_macros(const char *path);

/* exhaustion.h: how the process ends when memory runs out, in mpig or in a library: with a message,
 * no scratch files, and an exit code that tells whether a STORE had been committed. */
#pragma once

/* Call this first of all. */
void exhaustion_prepare(void);

/* progress.h: a line on standard error that follows a job, once that has taken a second.
 * It is drawn only on a terminal, by a thread that reads the job's meter, and leaves no trace.
 * There is one standard error, so there is one bar. */
#pragma once

#include "exec/meter.h"

void progress_start(const Meter *meter);
void progress_stop(void);

/* Before a line goes to standard error. The bar comes back below it. */
void progress_make_room(void);

/* Before rows go to standard output, on any thread. Unless that is a file they may reach the
 * terminal, if only through a pipe, so the bar goes for the rest of the job. */
void progress_yield_to_output(void);

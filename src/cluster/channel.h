/* channel.h: a connection to driver.py, over a Unix socket. A message is a list of fields.
 *   mpig asks                                    and before "done CORES" it may be told
 *   start MEMORY SETTING...
 *   job RECORDING VERSION MEMORY PROGRAM...
 *   stage TITLE LAYOUT DESCRIPTION ASSIGNMENT... stalled; report BYTES STAGE TASK; unfit WHY ...
 *   fetch LAYOUT                                 block BYTES; a report of a task that ran again
 * In place of "done" there may come "failed WHY", or "gave up REPORT" for a task's last failure. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdatomic.h>

enum { MESSAGE_FIELDS_MAX = 4 };

typedef struct Channel {
    int fd; /* Negative if it is not open. */
    Buffer received;
} Channel;

/* It lasts until the channel receives the next. A NUL follows each field. */
typedef struct Message {
    Text fields[MESSAGE_FIELDS_MAX];
} Message;

/* False with errno set, if nothing listens there. */
bool channel_open(Channel *channel, const char *path);

bool channel_send(Channel *channel, const Text *fields, size_t count, Error *err);
bool channel_receive(Channel *channel, Message *message, const atomic_bool *cancelled, Error *err);

/* This cancels a job. It waits a little for Spark to have done so. */
void channel_close(Channel *channel);

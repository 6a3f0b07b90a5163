#include "cluster/channel.h"

#include "base/file.h"
#include "base/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 20, CLOSING_MICROSECONDS = 5000000 };

/* Another user's would be sent our passwords. */
static bool is_own(int fd) {
    struct ucred peer;
    errno = EPERM;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

/* By way of its folder, since the whole path may be too long for an address. */
bool channel_open(Channel *channel, const char *path) {
    Arena arena = {0};
    struct sockaddr_un address = {AF_UNIX};
    int folder = open(path_folder(path, &arena), O_PATH | O_CLOEXEC);
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder,
             path_name(path, &arena));
    arena_free(&arena);
    *channel = (Channel){folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    bool ok = channel->fd >= 0 && connect(channel->fd, &address, sizeof address) == 0 &&
              is_own(channel->fd);
    int failure = errno;
    if (!ok && channel->fd >= 0) {
        close(channel->fd);
        channel->fd = -1;
    }
    if (folder >= 0)
        close(folder);
    errno = failure;
    return ok;
}

static bool fail_lost(Error *err) {
    return error_set(err, ERROR_IO, NO_SPAN, "the Spark application has ended");
}

bool channel_send(Channel *channel, const Text *fields, size_t count, Error *err) {
    Buffer message = {0};
    buffer_add_bytes(&message, &(uint64_t){count}, sizeof(uint64_t));
    for (const Text *field = fields; field < fields + count; field++) {
        buffer_add_bytes(&message, &(uint64_t){field->length}, sizeof(uint64_t));
        buffer_add_text(&message, *field);
    }
    bool ok = file_write_all(channel->fd, "Spark", buffer_text(&message), err) || fail_lost(err);
    buffer_free(&message);
    return ok;
}

static bool is_readable(const Channel *channel) {
    return poll(&(struct pollfd){channel->fd, POLLIN}, 1, POLL_MILLISECONDS) > 0;
}

static bool read_exactly(const Channel *channel, void *out, size_t size,
                         const atomic_bool *cancelled, Error *err) {
    for (char *at = out, *end = at + size; at < end;) {
        if (*cancelled)
            return error_interrupted(err);
        if (!is_readable(channel))
            continue;
        ssize_t count = read(channel->fd, at, (size_t)(end - at));
        if (count <= 0)
            return fail_lost(err);
        at += count;
    }
    return true;
}

bool channel_receive(Channel *channel, Message *message, const atomic_bool *cancelled, Error *err) {
    Buffer *received = &channel->received;
    uint64_t count = 0, lengths[MESSAGE_FIELDS_MAX] = {0};
    if (!read_exactly(channel, &count, sizeof count, cancelled, err))
        return false;
    if (count > MESSAGE_FIELDS_MAX)
        return error_set(err, ERROR_IO, NO_SPAN, "what answered is not mpig's Spark application");
    received->length = 0;
    for (size_t i = 0; i < MESSAGE_FIELDS_MAX; i++) {
        if (i < count && (!read_exactly(channel, &lengths[i], sizeof *lengths, cancelled, err) ||
                          !read_exactly(channel, buffer_reserve(received, lengths[i]), lengths[i],
                                        cancelled, err)))
            return false;
        received->length += lengths[i];
        buffer_add_char(received, '\0');
    }
    const char *at = received->bytes;
    for (size_t i = 0; i < MESSAGE_FIELDS_MAX; at += lengths[i++] + 1)
        message->fields[i] = (Text){at, lengths[i]};
    return true;
}

void channel_close(Channel *channel) {
    if (channel->fd < 0)
        return;
    shutdown(channel->fd, SHUT_WR);
    char unwanted[4096];
    for (int64_t until = monotonic_microseconds() + CLOSING_MICROSECONDS;
         monotonic_microseconds() < until;)
        if (is_readable(channel) && read(channel->fd, unwanted, sizeof unwanted) <= 0)
            break;
    close(channel->fd);
    buffer_free(&channel->received);
    channel->fd = -1;
}

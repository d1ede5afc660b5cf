// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "message.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct rr_message rr_message_receive(int socket, void *bytes, size_t capacity, bool take_descriptor,
                                     int flags)
{
    enum { CREDENTIALS = CMSG_SPACE(sizeof(struct ucred)) };
    _Alignas(struct cmsghdr) char control[CREDENTIALS + CMSG_SPACE(sizeof(int))];
    /* Credentials come first. CMSG_SPACE's padding would let a second descriptor in. */
    struct msghdr header = {
        .msg_iov = &(struct iovec){bytes, capacity},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CREDENTIALS + (take_descriptor ? CMSG_LEN(sizeof(int)) : 0),
    };
    struct rr_message message = {.sender = {.uid = (uid_t)-1}, .descriptor = -1};

    message.size =
        TEMP_FAILURE_RETRY(recvmsg(socket, &header, flags | MSG_TRUNC | MSG_CMSG_CLOEXEC));
    if (message.size < 0)
        return message;
    message.had_surplus = header.msg_flags & MSG_CTRUNC;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&header); part; part = CMSG_NXTHDR(&header, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS && part->cmsg_len == CMSG_LEN(sizeof(struct ucred)))
            memcpy(&message.sender, CMSG_DATA(part), sizeof(message.sender));
        else if (part->cmsg_type == SCM_RIGHTS && part->cmsg_len == CMSG_LEN(sizeof(int)))
            memcpy(&message.descriptor, CMSG_DATA(part), sizeof(message.descriptor));
    }
    return message;
}

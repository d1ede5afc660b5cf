// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Receives a message with its sender's credentials. */
#ifndef RR_MESSAGE_H
#define RR_MESSAGE_H

#include <stdbool.h>
#include <sys/socket.h>

struct rr_message {
    ssize_t size; /* the whole message's, which may exceed the buffer; or -1 */
    struct ucred sender;
    int descriptor;   /* or -1 */
    bool had_surplus; /* it carried descriptors that were not taken, and that the kernel dropped */
};

/* `socket` has SO_PASSCRED. `flags` are recvmsg()'s. Takes at most one descriptor. */
struct rr_message rr_message_receive(int socket, void *bytes, size_t capacity, bool take_descriptor,
                                     int flags);

#endif

// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Without libsystemd, which would bring its own libraries into a process that has the master key.
 */
#include "notify.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void rr_notify_ready(void)
{
    static const char message[] = "READY=1";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("NOTIFY_SOCKET");

    if (!path || !memccpy(address.sun_path, path, '\0', sizeof(address.sun_path)))
        return;
    if (*path == '@') /* an abstract name */
        address.sun_path[0] = '\0';

    const int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (manager < 0)
        return;
    sendto(manager, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(manager);
}

#include "check.h"
#include <sys/socket.h>
#include <sys/un.h>

#define NAME "assets/sub/socket"

int main(void) {
    struct sockaddr_un address = {AF_UNIX, NAME}, file = {AF_UNIX, HELLO}, own = {0};
    struct stat status;
    socklen_t size = sizeof own;
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    FAILS(connect(client, (void *)&address, sizeof address), ENOENT);
    FAILS(connect(client, (void *)&file, sizeof file), ECONNREFUSED);
    FAILS(bind(server, (void *)&file, sizeof file), EADDRINUSE);
    CHECK(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    FAILS(bind(client, (void *)&address, sizeof address), EADDRINUSE);
    CHECK(getsockname(server, (void *)&own, &size) == 0 && !strcmp(own.sun_path, NAME));
    CHECK(stat(NAME, &status) == 0 && S_ISSOCK(status.st_mode));
    CHECK(connect(client, (void *)&address, sizeof address) == 0 && write(client, "stream", 6) == 6);
    CHECK(reads(accept(server, NULL, NULL), "stream") && unlink(NAME) == 0);

    server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK(bind(server, (void *)&address, sizeof address) == 0);
    CHECK(sendto(client, "one", 3, 0, (void *)&address, sizeof address) == 3 && reads(server, "one"));
    struct msghdr message = {&address, sizeof address, &(struct iovec){"two", 3}, 1};
    CHECK(sendmsg(client, &message, 0) == 3 && reads(server, "two"));
}

/* Uses that need a real descriptor keep its number, offset and flags. */
#include "check.h"
#include <aio.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

static int half_read(void) {
    int fd = open(HELLO, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    CHECK(reads(fd, "hello "));
    return fd;
}

static int through_socket(int fd) {
    int pair[2];
    char byte = 0, control[CMSG_SPACE(sizeof fd)] __attribute__((aligned(8)));
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof fd);
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair) && sendmsg(pair[0], &message, 0) == 1 && recvmsg(pair[1], &message, 0) == 1);
    memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof fd);
    return fd;
}

int main(void) {
    int fd = half_read(), flags = fcntl(fd, F_GETFL), ends[2];
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1 && posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL) == 0);
    CHECK(reads(dup(fd), "wor") && fcntl(fd, F_GETFL) == flags && fcntl(fd, F_GETFD) == FD_CLOEXEC && holds(fd, "ld\n"));
    CHECK(has_line(fdopen(half_read(), "r"), "world\n") && holds(through_socket(half_read()), "world\n"));
    CHECK(pipe(ends) == 0 && sendfile(ends[1], half_read(), NULL, 3) == 3 && splice(half_read(), NULL, ends[1], NULL, 2, 0) == 2);
    CHECK(reads(ends[0], "worwo"));
    int out = open(".", O_TMPFILE | O_RDWR, 0600);
    CHECK(copy_file_range(half_read(), NULL, out, &(off64_t){0}, 99, 0) == 6 && holds(out, "world\n"));

    char text[32] = "";
    struct aiocb request = {.aio_fildes = half_read(), .aio_buf = text, .aio_nbytes = 5};
    CHECK(aio_read(&request) == 0 && aio_suspend(&(const struct aiocb *){&request}, 1, NULL) == 0 && !strcmp(text, "hello"));
    snprintf(text, sizeof text, "/proc/self/fd/%d", half_read());
    CHECK(is_hello(open(text, O_RDONLY)) && ends_with(realpath(text, NULL), HELLO));

    fd = half_read();
    pid_t child = fork();
    if (child == 0) _exit(!reads(fd, "wor"));
    CHECK(succeeds(child) && holds(fd, "ld\n"));
}

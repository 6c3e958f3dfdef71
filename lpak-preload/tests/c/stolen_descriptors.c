/* Closes that the shim sees, closes that it does not, and a closed stdin. */
#include "check.h"

int main(void) {
    close(0);
    CHECK(open(HELLO, O_RDONLY) == 0 && has_line(stdin, HELLO_TEXT));
    CHECK(open(HELLO, O_RDONLY) == 3 && close_range(3, ~0u, 0) == 0 && is_hello(open(HELLO, O_RDONLY)));

    int fd = open(HELLO, O_RDONLY), ends[2];
    char byte;
    CHECK(unseen(SYS_close, fd, 0) == 0);
    FAILS(read(fd, &byte, 1), EBADF);
    CHECK(pipe(ends) == 0 && ends[0] == fd && write(ends[1], "pipe", 4) == 4 && reads(fd, "pipe"));

    /* To the kernel, this one is as unreadable as a placeholder. */
    fd = open(HELLO, O_RDONLY);
    CHECK(unseen(SYS_close, fd, 0) == 0 && open("/dev", O_PATH) == fd);
    FAILS(read(fd, &byte, 1), EBADF);

    /* Another file takes every number, the shim's own among them. */
    int zeros = open("/dev/zero", O_RDONLY);
    for (int number = zeros + 1; number < 1024; number++) CHECK(unseen(SYS_dup3, zeros, number) == number);
    for (int number = zeros; number < 20; number++) CHECK(unseen(SYS_close, number, 0) == 0);
    CHECK(is_hello(open(HELLO, O_RDONLY)) && read(1023, &byte, 1) == 1 && byte == 0);
}

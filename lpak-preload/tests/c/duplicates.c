/* Duplicates of a file that is too large to copy lightly share one offset, whichever is closed or made real. */
#include "check.h"
#include <sys/file.h>
#include <wchar.h>

/* Its lines are 0000001, 0000002 and so on. */
static int is_at_line(int fd, int number) {
    char line[16];
    snprintf(line, sizeof line, "%07d\n", number);
    return reads(fd, line);
}

int main(void) {
    int first = open("lines", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    CHECK(is_at_line(first, 1));
    int second = dup(first), third = fcntl(second, F_DUPFD_CLOEXEC, 50), other = open(HELLO, O_RDONLY);
    CHECK(third == 50 && dup2(third, other) == other && is_at_line(second, 2) && is_at_line(third, 3));
    CHECK(is_at_line(other, 4) && is_at_line(first, 5) && fcntl(second, F_GETFL) == fcntl(first, F_GETFL));
    CHECK(fcntl(second, F_GETFD) == 0 && fcntl(third, F_GETFD) == FD_CLOEXEC);
    FAILS(dup2(first, INT_MAX), EBADF);
    CHECK(close(first) == 0 && is_at_line(second, 6));

    pid_t child = fork();
    if (child == 0) _exit(!is_at_line(dup(third), 7));
    CHECK(succeeds(child) && is_at_line(other, 8));
    CHECK(flock(second, LOCK_SH) == 0 && is_at_line(second, 9) && is_at_line(third, 10) && is_at_line(second, 11));
    CHECK(close(0) == 0 && dup(third) == 0 && is_at_line(0, 12) && is_at_line(other, 13) && has_line(stdin, "0000014\n"));

    int fd = open("lines", O_RDONLY);
    FAILS(fdopen(fd, "w") ? 0 : -1, EINVAL);
    CHECK(is_at_line(fd, 1));
    FILE *stream = fdopen(fd, "rb");
    CHECK(stream && fileno(stream) == fd && ftell(stream) == 8 && has_line(stream, "0000002\n"));
    CHECK(fseek(stream, 800, SEEK_SET) == 0 && has_line(stream, "0000101\n") && fflush(stream) == 0 && is_at_line(fd, 102));
    CHECK(fclose(stream) == 0);
    FAILS(fcntl(fd, F_GETFD), EBADF);
    CHECK(fgetwc(fdopen(open("lines", O_RDONLY), "r")) == L'0');
}

/* The game has a crash handler of its own, and its pack is emptied under it. */
#include "check.h"
#include <setjmp.h>

static sigjmp_buf after_crash;

static void on_crash(int signal) { siglongjmp(after_crash, signal); }

int main(void) {
    struct sigaction seen, own = {.sa_handler = on_crash};
    char bytes[100];
    int fd = open(BIG, O_RDONLY);
    CHECK(read(fd, bytes, sizeof bytes) == sizeof bytes);
    CHECK(sigaction(SIGBUS, &own, &seen) == 0 && seen.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGBUS, NULL, &seen) == 0 && seen.sa_handler == on_crash);

    CHECK(sigsetjmp(after_crash, 1) == 0);
    CHECK(truncate("../game.lpak", 0) == 0);
    FAILS(pread(fd, bytes, sizeof bytes, 150000), EIO);
    FAILS(open(HELLO, O_RDONLY), EIO);

    /* A fault that is the game's own still reaches its handler. */
    volatile char *past_the_end = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("../game.lpak", O_RDONLY), 0);
    CHECK(past_the_end != MAP_FAILED);
    if (sigsetjmp(after_crash, 1) != SIGBUS) return 2 + *past_the_end;
}

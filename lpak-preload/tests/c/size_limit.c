/* A soft limit on file sizes, far below the size of a file that threads only read. */
#include "check.h"
#include <stdatomic.h>

#define LIMIT 1000

static atomic_int finished;

static void *read_through_copies(void *unused) {
    for (int i = 0; i < 50; i++) {
        unsigned char last;
        int fd = open(BIG, O_RDONLY), copy = dup(fd);
        CHECK(pread(copy, &last, 1, BIG_SIZE - 1) == 1 && last == (BIG_SIZE - 1) % 251);
        CHECK(close(copy) == 0 && close(fd) == 0);
    }
    finished++;
    return unused;
}

int main(void) {
    pthread_t thread;
    struct rlimit limit;
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, RLIM_INFINITY}) == 0);
    for (int i = 0; i < 3; i++) CHECK(pthread_create(&thread, NULL, read_through_copies, NULL) == 0);
    do CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == LIMIT);
    while (finished < 3);
    FAILS(waitpid(-1, NULL, WNOHANG | __WALL), ECHILD);
}

/* A vfork child closes, replaces and opens descriptors and changes directory. None of it is the parent's. */
#include "check.h"

int main(void) {
    int closed = open(HELLO, O_RDONLY | O_CLOEXEC), replaced = open(HELLO, O_RDONLY | O_CLOEXEC);
    int shared = open(HELLO, O_RDONLY | O_CLOEXEC);
    CHECK(reads(shared, "hel"));
    pid_t child = vfork();
    if (child == 0) {
        CHECK(close(closed) == 0 && dup2(open(BIG, O_RDONLY), replaced) == replaced && dup2(shared, 0) == 0);
        CHECK(chdir("assets/sub") == 0 && is_hello(open("../hello.txt", O_RDONLY)) && close_range(3, ~0u, 0) == 0);
        execl("/bin/sh", "sh", "-c", "test \"$(head -c3)\" = 'lo ' -a -f big.bin", NULL);
        _exit(1);
    }
    CHECK(succeeds(child));
    CHECK(is_hello(closed) && is_hello(replaced) && holds(shared, "world\n") && is_hello(open(HELLO, O_RDONLY)));
}

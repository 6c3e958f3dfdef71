/* The game writes over its own pack while it has a file open. */
#include "check.h"

int main(void) {
    int fd = open(HELLO, O_RDONLY);
    CHECK(reads(fd, "hello") && close(open("../game.lpak", O_WRONLY | O_TRUNC)) == 0 && holds(fd, " world\n"));
}

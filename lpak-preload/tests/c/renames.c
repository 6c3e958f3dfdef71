#include "check.h"

int main(void) {
    struct stat status;
    CHECK(rename(HELLO, "assets/sub/../hello.txt") == 0 && is_hello(open(HELLO, O_RDONLY)));
    FAILS(renameat2(AT_FDCWD, HELLO, AT_FDCWD, HELLO, RENAME_NOREPLACE), EEXIST);
    CHECK(rename("assets/sub", "assets/sub") == 0);

    CHECK(rename(HELLO, "backup") == 0 && is_hello(open("backup", O_RDONLY)));
    FAILS(stat(HELLO, &status), ENOENT);
    FAILS(stat(HELLO "/a", &status), ENOENT);
    FAILS(mkdir(HELLO "/a", 0755), ENOENT);

    /* A folder can take the old name, and be filled the way that `mkdir -p` does it. */
    CHECK(mkdir(HELLO, 0755) == 0);
    FAILS(open(HELLO "/a", O_RDONLY), ENOENT);
    FAILS(mkdir(HELLO "/a/b", 0755), ENOENT);
    CHECK(mkdir(HELLO "/a", 0755) == 0 && mkdir(HELLO "/a/b", 0755) == 0 && rename(HELLO, "folder") == 0);
    FAILS(stat(HELLO, &status), ENOENT);

    CHECK(rename("backup", HELLO) == 0 && renameat2(AT_FDCWD, HELLO, AT_FDCWD, BIG, RENAME_EXCHANGE) == 0);
    CHECK(is_hello(open(BIG, O_RDONLY)) && stat(HELLO, &status) == 0 && status.st_size == BIG_SIZE);
}

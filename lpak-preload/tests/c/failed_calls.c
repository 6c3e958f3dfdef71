#include "check.h"
#include <sys/xattr.h>

int main(void) {
    FAILS(open(HELLO, O_WRONLY | O_CREAT | O_EXCL | O_TRUNC, 0644), EEXIST);
    FAILS(open(HELLO, O_WRONLY | O_TRUNC | O_DIRECTORY), ENOTDIR);
    FAILS(open("assets/sub/none/new", O_WRONLY | O_CREAT, 0644), ENOENT);
    FAILS(truncate(BIG, -1), EINVAL);
    FAILS(utimensat(AT_FDCWD, BIG, (struct timespec[]){{0, -5}, {0, -5}}, 0), EINVAL);
    FAILS(removexattr(BIG, ""), ERANGE);
    FAILS(symlink("", "assets/sub/deep/link"), ENOENT);
    FAILS(link(HELLO, BIG), EEXIST);
    FAILS(rename(HELLO, "assets/sub"), EISDIR);
    FAILS(rename(HELLO, "assets/sub/new/"), ENOTDIR);
    FAILS(rename(HELLO, "../none/new"), ENOENT);
    FAILS(renameat2(AT_FDCWD, HELLO, AT_FDCWD, BIG, RENAME_NOREPLACE), EEXIST);
    FAILS(renameat2(AT_FDCWD, HELLO, AT_FDCWD, "assets/none", RENAME_EXCHANGE), ENOENT);
    FAILS(renameat2(AT_FDCWD, HELLO, AT_FDCWD, "assets/none/", RENAME_EXCHANGE), ENOENT);
    FAILS(renameat2(AT_FDCWD, HELLO, AT_FDCWD, BIG "/", RENAME_EXCHANGE), ENOTDIR);

    /* With each number of descriptors to spare, from none up. */
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (dup(2) >= 0) {}
    struct stat status;
    for (int spare = 31; open("assets/run.sh", O_WRONLY | O_TRUNC) < 0; close(spare--)) {
        CHECK(errno == EMFILE && stat("assets/run.sh", &status) == 0 && status.st_size > 0);
    }
}

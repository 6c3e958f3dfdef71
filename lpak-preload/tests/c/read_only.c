#include "check.h"

int main(void) {
    FAILS(open(HELLO, O_WRONLY), EROFS);
    FAILS(open(HELLO, O_RDONLY | O_TRUNC), EROFS);
    FAILS(open(HELLO, O_CREAT | O_EXCL | O_WRONLY, 0600), EEXIST);
    FAILS(access(HELLO, W_OK), EROFS);
    FAILS(unlink(HELLO), EROFS);
    FAILS(rename(HELLO, "moved"), EROFS);
    FAILS(truncate(HELLO, 0), EROFS);
    FAILS(chmod(HELLO, 0600), EROFS);
    FAILS(fchmod(open(HELLO, O_RDONLY), 0600), EROFS);
    FAILS(rmdir("assets/sub/deep"), EROFS);
    FAILS(mkdir("assets/sub", 0700), EEXIST);
    FAILS(write(open(HELLO, O_RDONLY), "x", 1), EBADF);
    FAILS(write(dup(open(HELLO, O_RDONLY)), "x", 1), EBADF);
    CHECK(!fopen(HELLO, "r+") && errno == EROFS);

    char temporary[] = "assets/sub/saveXXXXXX";
    int fd = mkstemp(temporary);
    CHECK(write(fd, "saved", 5) == 5 && close(fd) == 0);
    FAILS(rename(temporary, HELLO), EROFS);
    CHECK(rename(temporary, "assets/sub/save") == 0 && holds(open("assets/sub/save", O_RDONLY), "saved"));
    CHECK(is_hello(open(HELLO, O_RDONLY)) && access(BIG, R_OK) == 0);
}

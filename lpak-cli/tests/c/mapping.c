#include "check.h"

int main(void) {
    int fd = open(BIG, O_RDONLY);
    unsigned char *own = mmap(NULL, BIG_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), byte;
    CHECK(own != MAP_FAILED && own[BIG_SIZE - 1] == (BIG_SIZE - 1) % 251 && own[BIG_SIZE] == 0);
    memset(own, 0xff, BIG_SIZE);
    unsigned char *other = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 8192);
    CHECK(other != MAP_FAILED && other[1] == 8193 % 251 && pread(fd, &byte, 1, 8193) == 1 && byte == other[1]);
    CHECK(mmap(own, 4096, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 4096) == own && own[0] == 4096 % 251 && own[4096] == 0xff);
    CHECK(munmap(own, BIG_SIZE) == 0 && munmap(other, 4096) == 0 && pread(fd, &byte, 1, 5) == 1 && byte == 5);
    FAILS(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), EACCES);
    FAILS(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 1), EINVAL);
    CHECK(!strcmp(mmap(NULL, HELLO_SIZE, PROT_READ, MAP_PRIVATE, open(HELLO, O_RDONLY), 0), HELLO_TEXT));
}
